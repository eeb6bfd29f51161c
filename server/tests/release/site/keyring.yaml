# Keep this file secret, and back it up: no token can be reversed without it.
format: 1
keys:
  - name: "default"
    versions:
      - version: 1
        secret: XHfmag5eOf2/Mz2Xj5aHXVYqZpTmY/sav+oc8fwe2IQ=
      - version: 2
        secret: +6m/Gk1u8F3ld21eTOoMdVO9ME4KGLx3pAj/KiHM140=
      - version: 3
        secret: bg+Or9wwcxmaGn/uDeTXFXrhaqUgeFOJSeYTDMmHzdM=
        state: decrypt-only
      - version: 4
        secret: blDKuPgFCiLhg2CFom6LaoP3VSYxEVVHKsb5bniU1Rw=
        state: disabled
  - name: "other"
    versions:
      - version: 1
        secret: W0q0IVUiNadkO9cItDpoE9IltC1PKuvHb+CpG7o9rKw=
  - name: "raw"
    type: raw-ff1
    versions:
      - version: 1
        secret: AAECAwQFBgcICQoLDA0ODw==
