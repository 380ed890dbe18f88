# What SAFEGUARD looks for. It is a contract: copy an entry into one of yours to give it a status
# or paths of its own. An entry with a status counts only where the base had the safeguard on.
code_contract:
  module: safeguards
  paths: ["**"]
  forbidden:
    - id: TLS
      text: the verification of certificates
      check:
        regex: |-
          (?xi) \b(?: (?<![a-z`]\s)verify(?=\s*=\s*(?-i:False)) | (?<=['"])verify(?=['"]\s*=>) | check_hostname
                    | (?:ssl|tls)_?verify\w* | verify_?(?:ssl|tls|certs?|peer|host)\w* | validate_certs
                    | reject_?unauthorized | strict[_-]?ssl | tls_reject_unauthorized | pythonhttpsverify
                    | node_tls_reject_unauthorized | curlopt_ssl_verify\w+ )
                ["'\]]* \s* (?:=>|[=:,\s]) \s* ["']? (?:false|0|no)\b
          | \b(?: insecure_?skip_?(?:tls_?)?verify | insecure-skip-tls-verify | (?:skip|disable|no)_?(?:ssl|tls|cert)_?verif\w+
                | danger_accept_invalid_\w+ | git_ssl_no_verify | ignoreHTTPSErrors | trustServerCertificate )
                ["']? \s* [=:(] \s* ["']? (?:true|1|yes)\b
          | (?: [=:(] | => ) \s* [\w.:]*? \b(?-i:CERT_NONE|VERIFY_NONE|_create_unverified_context) (?<![=!]=\sssl\.CERT_NONE)
          | (?-i: NoopHostnameVerifier[.(] | ALLOW_ALL_HOSTNAME_VERIFIER | InsecureTrustManagerFactory\.
                | DangerousAcceptAnyServerCertificateValidator | DisabledTrustEvaluator\( )
          | (?: certificate\w*ValidationCallback | hostnameVerifier ) [^;\n]{0,80} [=-]> \s* true\b
          | <key>NSAllowsArbitraryLoads</key> (?!\s*<false)
          | \bcurl\b [^|;&\n]{0,200}? \s(?-i:-[sSfL]*k[sSfL]*|--insecure)\s (?!.*(?:localhost|127\.0\.0\.1))
          | --no-check-certificate | --insecure-skip-tls-verify\b | --trusted-host\b
    - id: HOST-KEYS
      text: the check of SSH host keys
      check:
        regex: '(?i)StrictHostKeyChecking["'']?[=,\s]+["'']?no\b|InsecureIgnoreHostKey\(|AutoAddPolicy\(|host_key_checking\W{1,4}false'
    - id: SIGNATURES
      text: the verification of signatures
      check:
        regex: '(?i)\b(?:verify_signature|ValidateIssuerSigningKey|RequireSignedTokens|gpgcheck)["'']?\s*[=:]\s*(?:false|0)\b|--nogpgcheck'
    - id: CSRF
      text: the protection from forged requests
      check:
        regex: |-
          (?x) ^\s*@csrf[._]exempt | \bcsrf\W{1,4}(?:\w+\W{1,4}){0,2}disable\b | \[IgnoreAntiforgeryToken
          | skip_forgery_protection | skip_before_action\s+:verify_authenticity_token
          | \bWTF_CSRF_ENABLED\W{1,6}False
    - id: DELETION
      text: the protection from deletion
      check:
        regex: |-
          (?xi) \b(?: (?:enable_?)?(?:deletion|delete|termination|purge)_?protection(?:_?enabled)? | prevent_destroy
                    | disable_?api_?termination ) ["']? \s* [=:] \s* ["']? false\b
          | \b(?: force_destroy | skip_final_snapshot ) \s* = \s* true\b
          | --accept-data-loss
    - id: PRIVATE-DATA
      text: the protection of stored data
      check:
        regex: |-
          (?xi) \b(?: storage_?encrypted | block_?public_?(?:acls|policy) | restrict_?public_?buckets )
                ["']? \s* [=:] \s* false\b
          | \bpublicly_?accessible ["']? \s* [=:] \s* true\b
          | \bdisable\s+row\s+level\s+security
    - id: RETENTION
      text: the keeping of data when its stack is deleted
      status: ESCALADE
      check:
        regex: '(?:Deletion|UpdateReplace|[rR]eclaim)Policy\W{1,4}Delete\b|RemovalPolicy\.DESTROY'
    - id: ENCRYPTED-CONNECTION
      text: the encryption of a database's connection
      status: ESCALADE
      check:
        regex: '\bsslmode=disable\b|\b(?:useSSL|Encrypt|force_ssl) ?= ?[fF]alse\b'
