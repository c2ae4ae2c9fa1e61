<?xml version="1.0" encoding="utf-8"?>
<AnalyticsEvent xmlns="urn:milestone-systems">
  <EventHeader>
    <ID>00000000-0000-0000-0000-000000000000</ID>
    <Timestamp>{{started_at}}</Timestamp>
    <Type>{{type}}</Type>
    <Message>vigil</Message>
    <CustomTag>{{rule}}</CustomTag>
    <Source>
      <Name>{{camera_host}}</Name>
    </Source>
  </EventHeader>
  <Description>{{title}}. {{message}} {{link}}</Description>
  <Location>{{camera_name}}</Location>
  <SnapshotList>
    <Snapshot>
      <TimeOffset>0</TimeOffset>
      <HasOverlay>true</HasOverlay>
      <Image>{{picture}}</Image>
    </Snapshot>
  </SnapshotList>
  <Vendor>
    <Name>vigil</Name>
  </Vendor>
</AnalyticsEvent>
