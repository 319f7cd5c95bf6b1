xpack.security.enabled: true
xpack.security.http.ssl:
  enabled: true
  key: server.key
  certificate: server.crt
  certificate_authorities: [ca.crt]
  client_authentication: optional
