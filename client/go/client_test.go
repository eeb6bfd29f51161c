package riffle_test

import (
	"bytes"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"riffle.example/riffle"
)

func TestUnixSocket(t *testing.T) {
	site := makeSite(t)
	start(t, site, "unix:"+site+"/s")
	for _, address := range []string{"unix:" + site + "/s", site + "/s"} {
		expect(t, must(connect(t, address, riffle.Options{}).Tokenize(t.Context(), "card", card)), cardToken)
	}
}

func TestCredentials(t *testing.T) {
	site := makeSite(t)
	server := start(t, site, anyPort)
	const name, token = "server.test", "synthetic-support-token"
	ca, certificate, key := site+"/ca.pem", site+"/client.pem", site+"/client.key"
	for _, c := range []struct {
		listener string
		options  riffle.Options
		want     codes.Code
	}{
		{"tls", riffle.Options{CAFile: ca, ServerName: name, BearerToken: token}, codes.OK},
		{"tls", riffle.Options{CAFile: ca, ServerName: name}, codes.Unauthenticated},
		{"tls", riffle.Options{CAFile: ca, ServerName: "another.test", BearerToken: token}, codes.Unavailable},
		{"tls", riffle.Options{ServerName: name, BearerToken: token}, codes.Unavailable},
		{"mutual", riffle.Options{CAFile: ca, ServerName: name, CertificateFile: certificate, PrivateKeyFile: key}, codes.OK},
		{"mutual", riffle.Options{CAFile: ca, ServerName: name}, codes.Unavailable},
	} {
		c.options.MaxAttempts = 1
		for _, scheme := range []string{"", "ipv4:"} {
			client := connect(t, scheme+server.listeners[c.listener], c.options)
			expectCode(t, errorOf(client.Tokenize(t.Context(), "card", card)), c.want)
		}
	}
	support := connect(t, server.address, riffle.Options{BearerToken: token})
	expectCode(t, errorOf(io.ReadAll(support.StreamBytes(t.Context(), 1, nil))), codes.PermissionDenied)
	for i, bad := range []riffle.Options{{BearerToken: "a\n"}, {CertificateFile: certificate}, {CAFile: key}, {MaxBatch: -1}} {
		if errorOf(riffle.New(server.address, bad)) == nil {
			t.Errorf("bad options %d were accepted", i)
		}
	}
}

func TestClientRidesOutTheLossOfAReplica(t *testing.T) {
	site := makeSite(t)
	for lost := range 2 {
		replicas := []*server{start(t, site, anyPort), start(t, site, anyPort)}
		for _, replica := range replicas {
			expect(t, must(connect(t, replica.address, riffle.Options{}).Tokenize(t.Context(), "card", card)), cardToken)
		}
		client := connect(t, "ipv4:"+replicas[0].address+","+replicas[1].address, riffle.Options{})
		var calls atomic.Int32
		var callers sync.WaitGroup
		for range 8 {
			callers.Add(1)
			go func() {
				defer callers.Done()
				for range 100 {
					if calls.Add(1) == 300 {
						replicas[lost].kill()
					}
					if token, err := client.Tokenize(t.Context(), "card", card); token != cardToken {
						t.Errorf("got %q, %v", token, err)
					}
				}
			}()
		}
		callers.Wait()
	}
}

func TestReplicasThatDifferDoNotShareABatch(t *testing.T) {
	site, other := makeSite(t), makeSite(t)
	keyring := bytes.Replace(must(os.ReadFile(other+"/keyring.yaml")), []byte("AAEC"), []byte("BBEC"), 1)
	expect(t, os.WriteFile(other+"/keyring.yaml", keyring, 0o600), nil)
	address := "ipv4:" + start(t, site, anyPort).address + "," + start(t, other, anyPort).address
	client := connect(t, address, riffle.Options{MaxBatch: 1})
	var err error
	// The second replica joins in once it is connected.
	for i := 0; i < 1000 && err == nil; i++ {
		_, err = client.TokenizeBatch(t.Context(), "card", riffle.Items(card, card))
	}
	expectCode(t, err, codes.FailedPrecondition)
}

// Far more than gRPC and the kernel hold for a reader that has paused.
const streamBytes = 32 << 20

func TestStreamsSurviveARestart(t *testing.T) {
	site, ctx := makeSite(t), t.Context()
	server := start(t, site, anyPort)
	client := connect(t, server.address, riffle.Options{MaxAttempts: 9})
	for name, open := range map[string]func() io.Reader{
		"seeded": func() io.Reader { return client.StreamBytes(ctx, streamBytes, &riffle.Seed{Value: []byte{7}}) },
		"keystream": func() io.Reader {
			return client.Keystream(ctx, riffle.PRF{Variant: riffle.BCH}, make([]byte, 12), 3, streamBytes)
		},
	} {
		stream := open()
		head := must(io.ReadAll(io.LimitReader(stream, 100_001)))
		server.kill()
		server = start(t, site, server.address)
		data := append(head, must(io.ReadAll(stream))...)
		if len(data) != streamBytes || !bytes.Equal(data, must(io.ReadAll(open()))) {
			t.Errorf("the %s stream changed", name)
		}
	}
}

func TestBrokenStreamDoesNotLookFinished(t *testing.T) {
	server := start(t, makeSite(t), anyPort)
	stream := connect(t, server.address, riffle.Options{MaxAttempts: 2}).StreamBytes(t.Context(), streamBytes, nil)
	must(stream.Read(make([]byte, 1)))
	server.kill()
	for range 2 {
		expectCode(t, errorOf(io.ReadAll(stream)), codes.Unavailable)
	}
}

func TestAKeyCanBePinned(t *testing.T) {
	client, ctx := newClient(t), t.Context()
	for fingerprint, code := range map[string]codes.Code{"c060c729da19be62be34690f3c483eb8": codes.OK, "00": codes.FailedPrecondition} {
		key := riffle.Key{Fingerprint: fingerprint}
		prf := riffle.PRF{Variant: riffle.BCH, Key: key}
		expectCode(t, errorOf(client.Encrypt(ctx, riffle.Permutation{Domain: 10, Key: key}, nil)), code)
		expectCode(t, errorOf(client.EncryptBlocks(ctx, riffle.BlockCipher{Key: key}, nil)), code)
		expectCode(t, errorOf(client.Evaluate(ctx, prf, nil)), code)
		expectCode(t, errorOf(client.Keystream(ctx, prf, make([]byte, 12), 0, 1).Read(make([]byte, 1))), code)
	}
}
