#!/bin/sh
# Makes the certificates and keys beside it again. They are for tests, and protect nothing.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
: > "$work/index"
cat > "$work/config" <<END
[ca]
default_ca = any
[any]
database = $work/index
new_certs_dir = $work
rand_serial = yes
unique_subject = no
default_md = default
policy = policy
[policy]
commonName = supplied
END
FOR_EVER="-startdate 20000101000000Z -enddate 99991231235959Z"
AUTHORITY="basicConstraints=critical,CA:true"
LOCAL="subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1"

# NAME KEY ISSUER EXTENSIONS [DATES]
issue() {
  openssl req -new -key "$2.key" -subj "/CN=$1" -out "$work/request"
  printf '%b\n' "$4" > "$work/extensions"
  if [ "$3" = self ]; then by="-selfsign -keyfile $2.key"; else by="-cert $3.pem -keyfile $3.key"; fi
  openssl ca -batch -notext -config "$work/config" $by ${5:-$FOR_EVER} \
    -extfile "$work/extensions" -in "$work/request" -out "$1.pem"
}

for name in root middle ec; do
  openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out $name.key
done
openssl genpkey -algorithm RSA -out rsa.key
openssl genpkey -algorithm ED25519 -out ed25519.key

issue root root self "$AUTHORITY"
issue middle middle root "$AUTHORITY"
for name in ec rsa ed25519; do issue $name $name root "$LOCAL"; done
issue chained ec middle "$LOCAL"
issue self-signed ec self "$LOCAL"
issue expired ec root "$LOCAL" "-startdate 20000101000000Z -enddate 20010101000000Z"
issue future ec root "$LOCAL" "-startdate 99980101000000Z -enddate 99991231235959Z"
issue client ec root "$LOCAL\nextendedKeyUsage=clientAuth"
issue wildcard ec root "subjectAltName=DNS:*.example.test"
issue shop rsa root "subjectAltName=DNS:shop.example.test"
rm root.key middle.key

# Authorities with limits, and names at the edge.
for name in old-root new-root limited-root limited-middle old-middle; do
  openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out $name.key
done
PAST="-startdate 20000101000000Z -enddate 20010101000000Z"
issue old-root old-root self "$AUTHORITY" "$PAST"
mv old-root.pem old-root.saved
issue old-root old-root self "$AUTHORITY"
mv old-root.pem renewed-root.pem
mv old-root.saved old-root.pem
issue of-old-root ec old-root "$LOCAL"
issue new-root new-root self "$AUTHORITY"
issue old-middle old-middle new-root "$AUTHORITY" "$PAST"
issue of-old-middle ec old-middle "$LOCAL"
issue limited-root limited-root self "$AUTHORITY\nnameConstraints=critical,permitted;DNS:corp.test"
issue limited-middle limited-middle limited-root "$AUTHORITY"
issue inside ec limited-middle "subjectAltName=DNS:a.corp.test"
issue outside ec limited-middle "$LOCAL"
for name in inside outside; do cat limited-middle.pem >> $name.pem; done
issue odd-names ec new-root \
  "subjectAltName=DNS:*.com,DNS:*.*.two.test,DNS:a.*.inner.test,DNS:f*.part.test,DNS:*.any.test,DNS:my_db,DNS:xn--bcher-kva.test"
issue common_name ec new-root "basicConstraints=CA:false"
rm old-root.key new-root.key limited-root.key limited-middle.key old-middle.key

pass="-passout pass:sésame"
openssl rsa -in rsa.key -traditional -out rsa-pkcs1.key
openssl rsa -in rsa.key -traditional -aes256 $pass -out rsa-pkcs1-aes.key
{ openssl ecparam -name prime256v1; openssl ec -in ec.key; } > ec-sec1.key
openssl ec -in ec.key -des3 $pass -out ec-sec1-des3.key
openssl pkcs8 -topk8 -in ec.key $pass -out ec-pkcs8-aes.key
openssl pkcs8 -topk8 -in ec.key -v2 des3 -v2prf hmacWithSHA1 $pass -out ec-pkcs8-des3.key
openssl pkcs8 -topk8 -in ec.key -v1 PBE-SHA1-3DES -passout pass:secret -out ec-pkcs8-pbe.key
openssl pkcs8 -topk8 -in ec.key -scrypt $pass -out ec-pkcs8-scrypt.key
openssl x509 -in ec.pem -outform DER -out ec.der
openssl pkcs12 -export -in ec.pem -inkey ec.key -certfile root.pem -passout pass:secret -out ec.p12
openssl pkcs12 -in ec.p12 -passin pass:secret -nodes -out ec-bag.pem

# Sound, but not for the JDK.
openssl ec -in ec.key -param_enc explicit -out ec-explicit.key
openssl req -x509 -key ec-explicit.key -subj /CN=explicit -days 36500 -out ec-explicit.pem
openssl genpkey -algorithm RSA -pkeyopt rsa_keygen_primes:3 -out rsa-three-primes.key
openssl rsa -in rsa-three-primes.key -traditional -aes256 $pass -out rsa-three-primes-aes.key

# Limits that the JDK overlooks.
for name in wide-root for-clients no-middles no-secrets below; do
  openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out $name.key
done
issue wide-root wide-root self "$AUTHORITY"
issue for-clients for-clients wide-root "$AUTHORITY\nextendedKeyUsage=clientAuth"
issue no-middles no-middles wide-root "$AUTHORITY,pathlen:0"
issue below below no-middles "$AUTHORITY"
issue no-secrets no-secrets wide-root \
  "$AUTHORITY\nnameConstraints=critical,permitted;DNS:corp.test,excluded;DNS:secret.corp.test"
for name in for-clients no-middles below; do
  issue of-$name rsa $name "$LOCAL"
  cat $name.pem >> of-$name.pem
done
issue corp-wildcard rsa no-secrets "subjectAltName=DNS:*.corp.test"
issue other_host rsa no-secrets "basicConstraints=CA:false"
for name in corp-wildcard other_host; do cat no-secrets.pem >> $name.pem; done
issue odd-entry rsa wide-root "subjectAltName=DNS:odd.test,URI:no-scheme"
issue damaged-names rsa wide-root "2.5.29.17=DER:30:03:82:09:61"
openssl x509 -in wide-root.pem -addreject serverAuth -out not-for-servers.pem
openssl x509 -in wide-root.pem -addtrust emailProtection -out only-for-mail.pem
openssl x509 -in wide-root.pem -addtrust serverAuth -setalias root -out only-for-servers.pem

# Keys and stores at the edge.
openssl genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:768 -out short.key
openssl genpkey -algorithm RSA-PSS -out pss.key
openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:secp256k1 -out koblitz.key
for name in short pss koblitz; do issue $name $name wide-root "$LOCAL"; done
# NAME CERTIFICATE KEY [OPTIONS]
store() {
  openssl pkcs12 -export -provider legacy -provider default -passout pass:secret \
    -out "$1.p12" -in "$2.pem" -inkey "$3.key" ${4:-}
}
for name in short koblitz; do store $name $name $name; done
store damaged-names damaged-names rsa
store rc2 ec ec -legacy
store old-cert-cipher ec ec "-certpbe PBE-SHA1-2DES"
store old-key-cipher ec ec "-keypbe PBE-SHA1-2DES"
store camellia ec ec "-certpbe camellia-256-cbc"
store md5 ec ec "-macalg md5"
store key-alone ec ec -nocerts
rm wide-root.key for-clients.key no-middles.key no-secrets.key below.key koblitz.key
