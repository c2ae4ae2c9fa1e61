# Three shards of one set of cameras, each with a GPU. docs/scaling.md has the steps.
apiVersion: v1
kind: ConfigMap
metadata:
  name: vigil
data:
  vigil.conf: |
    [http]
    listen = 0.0.0.0:8470
    tls_certificate = tls/tls.crt
    tls_key = tls/tls.key

    [storage]
    max_size = 80GB

    [mqtt]
    url = mqtt://mosquitto
---
apiVersion: v1
kind: Service
metadata:
  name: vigil
spec:
  clusterIP: None # each shard has its own cameras, so clients name one: vigil-0.vigil
  selector:
    app: vigil
  ports:
    - name: https
      port: 8470
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: vigil
spec:
  serviceName: vigil
  replicas: 3 # the same number as after the slash in --shard
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: vigil
  template:
    metadata:
      labels:
        app: vigil
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 847
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: vigil
          image: vigil:0.2.0
          args: [run, --shard, $(INDEX)/3]
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
          ports:
            - name: https
              containerPort: 8470
          resources:
            requests:
              cpu: "4"
              memory: 8Gi
            limits:
              nvidia.com/gpu: 1
          startupProbe:
            httpGet: &health {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: *health
            timeoutSeconds: 5
          livenessProbe: # as systemd's watchdog: a restart 30 s after /healthz says "stuck"
            httpGet: *health
            timeoutSeconds: 5
            periodSeconds: 10
            failureThreshold: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/vigil, readOnly: true}
            - {name: cameras, mountPath: /etc/vigil/cameras.d, readOnly: true}
            - {name: tls, mountPath: /etc/vigil/tls, readOnly: true}
            - {name: storage, mountPath: /var/lib/vigil}
            - {name: cache, mountPath: /var/cache/vigil}
      volumes:
        - {name: config, configMap: {name: vigil}}
        - {name: cameras, secret: {secretName: vigil-cameras}}
        - {name: tls, secret: {secretName: vigil-tls}}
        - {name: cache, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: storage
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 100Gi
