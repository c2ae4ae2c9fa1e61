blueprint:
  name: vigil alert on a phone
  description: Sends a notification with the picture when one of vigil's cameras raises an event.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    cameras:
      name: Cameras
      description: The Event entity of each camera.
      selector:
        entity:
          multiple: true
          filter:
            domain: event
            integration: mqtt
    phone:
      name: Phone
      description: It needs the Home Assistant app.
      selector:
        device:
          filter:
            integration: mobile_app
    modes:
      name: Modes
      description: The mode in which the event started.
      default: [home, away, night]
      selector:
        select:
          multiple: true
          options: [disarmed, home, away, night]
    types:
      name: Types of event
      default: [motion, line, enter, loiter, object_left, object_removed, tamper, offline]
      selector:
        select:
          multiple: true
          options:
            [motion, line, enter, loiter, object_left, object_removed, tamper, scene_change, offline]
    rules:
      name: Zones and lines
      description: >-
        Only what moves in these. With none, the whole picture counts too. Tampering and outages
        come either way.
      default: []
      selector:
        text:
          multiple: true

# Events come in bursts, and the default mode would drop all but the first.
mode: queued
max: 100

triggers:
  - trigger: state
    entity_id: !input cameras

variables:
  modes: !input modes
  types: !input types
  rules: !input rules

conditions:
  # An entity that is added or comes back with its old state has no news. The state is the time in
  # milliseconds, which an older Home Assistant gives to two events that arrive together.
  - >-
    {% set old, new = trigger.from_state, trigger.to_state %}
    {{ old is not none and old.state != 'unavailable'
       and new is not none and new.state not in ['unavailable', 'unknown']
       and (new.state != old.state
            or new.attributes.get('sequence') != old.attributes.get('sequence')) }}
  # Somebody who walks through the picture and two zones raises three motion events; one is enough.
  - >-
    {% macro wanted(event) -%}
      {{ 'yes' if event.get('mode') in modes and event.event_type in types
         and (not rules or event.rule in rules | map('string') | list
              or event.event_type in ['tamper', 'scene_change', 'offline']) }}
    {%- endmacro %}
    {% set event, last = trigger.to_state.attributes, trigger.from_state.attributes %}
    {{ wanted(event) == 'yes' and not (
         event.event_type == 'motion' and wanted(last) == 'yes'
         and (event.logged_time - last.logged_time) | abs < 60
         and event.objects | length > 0
         and event.objects | reject('in', last.objects) | list | length == 0) }}

actions:
  - domain: mobile_app
    type: notify
    device_id: !input phone
    title: >-
      {{ device_attr(trigger.entity_id, 'name_by_user') or device_attr(trigger.entity_id, 'name') }}
    message: >-
      {% set event = trigger.to_state.attributes -%}
      {% set classes = event.get('classes', []) | reject('eq', 'unknown') | join(', ') -%}
      {{ {'line': 'Line crossed', 'enter': 'Zone entered', 'loiter': 'Loitering',
          'tamper': 'Tampering'}.get(event.event_type)
         or event.event_type | replace('_', ' ') | capitalize }}
      {{- ': ' ~ (event.rule or event.detail.kind) if event.rule or 'kind' in event.detail }}
      {{- ' (' ~ classes ~ ')' if classes }}
      {{- event.logged_time | timestamp_custom('. Sent late; it happened on %a at %H:%M.')
          if now().timestamp() - event.logged_time > 60 }}
    # The app fetches the picture with its own login, so the message holds no token.
    data: >-
      {% set event = trigger.to_state.attributes %}
      {% set image = device_entities(device_id(trigger.entity_id)) | select('match', 'image[.]')
                     | first | default %}
      {% set picture = {'image': '/api/image_proxy/' ~ image} if image and event.has_snapshot else {} %}
      {% set link = {'url': event.link, 'clickAction': event.link} if event.link else {} %}
      {{ dict(picture, ttl=0, priority='high', group='vigil-' ~ event.camera, **link) }}
