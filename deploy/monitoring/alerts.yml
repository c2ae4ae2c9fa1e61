# Prometheus alerting rules for a scrape job named vigil.
groups:
  - name: vigil
    rules:
      - alert: VigilDown
        expr: up{job="vigil"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: VigilCameraOffline
        expr: >
          vigil_camera_up == 0
          unless ignoring (state) vigil_camera_state{state="disabled"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Camera {{ $labels.camera }} has no picture"
      - alert: VigilCameraTampered
        expr: vigil_camera_tamper == 1
        labels: {severity: critical}
        annotations:
          summary: "Camera {{ $labels.camera }} is covered, defocused, moved or frozen"
      - alert: VigilCameraFileRefused
        expr: vigil_camera_config_error == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The file of camera {{ $labels.camera }} has a mistake; run vigil check"
      - alert: VigilClassifierImpaired
        expr: vigil_classifier_state{state=~"behind|down"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The classifier is {{ $labels.state }}, so rules with classes count every object"
      - alert: VigilDroppingFrames
        expr: >
          rate(vigil_camera_frames_dropped_total[5m])
          > 0.01 * rate(vigil_camera_frames_analyzed_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} drops over 1% of its frames"
      - alert: VigilCameraReconnecting
        expr: increase(vigil_camera_reconnects_total[1h]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} keeps losing its connection"
      - alert: VigilStorageFailing
        expr: vigil_storage_error == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has a storage problem; see /api/v1/status"
      - alert: VigilAlertsLate
        expr: vigil_target_lag_seconds > 10
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Alerts to {{ $labels.target }} are {{ $value | humanizeDuration }} late"
      - alert: VigilAlertsGivenUp
        expr: increase(vigil_queue_dropped_total{queue=~"mqtt|webhook.*|email.*"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Alerts to {{ $labels.queue }} were given up; see the log"
      - alert: VigilLostItsGpu
        expr: vigil_backend_fallback == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs on the CPU although it has an NVIDIA driver"
      - alert: VigilGpuMemoryLow
        expr: vigil_gpu_memory_free_bytes < 0.05 * vigil_gpu_memory_bytes
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} is nearly full"
      - alert: VigilDegraded
        expr: vigil_degraded == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lists a problem in /api/v1/status"
