package riffle_test

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"riffle.example/riffle"
	pb "riffle.example/riffle/rifflev1"
)

type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.DecodeString(string(text))
	return err
}

// A vector has the fields of every kind of known answer.
type vector struct {
	Value, Token, Engine, Tweak, Variant                      string
	N, X, Y                                                   uint64 `json:",string"`
	Min, Max                                                  int64  `json:",string"`
	Block, Result, Input, Message, Output, Nonce, Bytes, Seed hexBytes
	Substream                                                 uint64
	Values                                                    []string
}

func (v vector) integers() (integers []int64) {
	for _, text := range v.Values {
		integers = append(integers, must(strconv.ParseInt(text, 10, 64)))
	}
	return integers
}

func (v vector) prf() riffle.PRF {
	return riffle.PRF{Variant: map[string]pb.PrfVariant{"bch": riffle.BCH, "crt": riffle.CRT}[v.Variant]}
}

func vectors(t *testing.T, kind string) (cases []vector) {
	var file map[string]json.RawMessage
	err := json.Unmarshal(must(os.ReadFile(filepath.Join(root, "core/token/testdata/service.json"))), &file)
	if err == nil {
		err = json.Unmarshal(file[kind], &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("no vectors of %s: %v", kind, err)
	}
	return cases
}

func collect[T any](stream iter.Seq2[T, error]) (all []T) {
	for value, err := range stream {
		all = append(all, must(value, err))
	}
	return all
}

func TestGoldenTokens(t *testing.T) {
	client, ctx := newClient(t), t.Context()
	for _, profile := range []string{"digits", "ssn", "card"} {
		var plain, tokens []string
		for _, v := range vectors(t, profile) {
			plain, tokens = append(plain, v.Value), append(tokens, v.Token)
		}
		expect(t, texts(client.TokenizeBatch(ctx, profile, riffle.Items(plain...))), tokens)
		expect(t, texts(client.DetokenizeBatch(ctx, profile, riffle.Items(tokens...))), plain)
		expect(t, must(client.Tokenize(ctx, profile, plain[0])), tokens[0])
		expect(t, must(client.Detokenize(ctx, profile, tokens[0])), plain[0])
	}
}

func TestGoldenCiphers(t *testing.T) {
	client, ctx := newClient(t), t.Context()
	for _, v := range vectors(t, "encrypt") {
		engine := map[string]pb.Engine{"fastprp": riffle.FastPRP, "ff1": riffle.FF1}[v.Engine]
		permutation := riffle.Permutation{Domain: v.N, Engine: engine, Tweak: v.Tweak}
		expect(t, values(client.Encrypt(ctx, permutation, []uint64{v.X})), []uint64{v.Y})
		expect(t, values(client.Decrypt(ctx, permutation, []uint64{v.Y})), []uint64{v.X})
	}
	for _, v := range vectors(t, "encrypt_block") {
		cipher := riffle.BlockCipher{Tweak: v.Tweak}
		expect(t, values(client.EncryptBlocks(ctx, cipher, [][]byte{v.Block})), [][]byte{v.Result})
		expect(t, values(client.DecryptBlocks(ctx, cipher, [][]byte{v.Result})), [][]byte{v.Block})
	}
	for _, v := range vectors(t, "prf") {
		expect(t, values(client.Evaluate(ctx, v.prf(), [][]byte{v.Input})), [][]byte{v.Output})
	}
	for _, v := range vectors(t, "prf_message") {
		expect(t, values(client.EvaluateMessages(ctx, v.prf(), [][]byte{v.Message})), [][]byte{v.Output})
	}
	for _, v := range vectors(t, "keystream") {
		stream := client.Keystream(ctx, v.prf(), v.Nonce, 5, uint64(len(v.Bytes)-5))
		expect(t, must(io.ReadAll(stream)), []byte(v.Bytes[5:]))
	}
}

func TestGoldenRandom(t *testing.T) {
	client, ctx := newClient(t), t.Context()
	for _, v := range vectors(t, "random_bytes") {
		seed := &riffle.Seed{Value: v.Seed, Substream: v.Substream}
		expect(t, must(client.RandomBytes(ctx, uint64(len(v.Bytes)), seed)), []byte(v.Bytes))
		seed.Position = 3
		stream := client.StreamBytes(ctx, riffle.Endless, seed)
		expect(t, must(io.ReadAll(io.LimitReader(stream, int64(len(v.Bytes)-3)))), []byte(v.Bytes[3:]))
		stream.Close()
	}
	for _, v := range vectors(t, "random_integers") {
		seed, count := &riffle.Seed{Value: v.Seed}, uint64(len(v.Values))
		expect(t, must(client.RandomIntegers(ctx, v.Min, v.Max, count, seed)), v.integers())
		expect(t, collect(client.StreamIntegers(ctx, v.Min, v.Max, count, seed)), v.integers())
	}
	for _, v := range vectors(t, "random_sample") {
		seed, count := &riffle.Seed{Value: v.Seed}, uint64(len(v.Values))
		expect(t, must(client.Sample(ctx, v.Min, v.Max, count, seed)), v.integers())
	}
	seed := &riffle.Seed{Value: []byte{7}}
	expect(t, must(client.Shuffle(ctx, 0, 9, seed)), must(client.Sample(ctx, 0, 9, 10, seed)))
	expect(t, collect(client.StreamDoubles(ctx, 9, seed)), must(client.RandomDoubles(ctx, 9, seed)))
	expect(t, string(must(client.RandomBytes(ctx, 16, nil))) == string(must(client.RandomBytes(ctx, 16, nil))), false)
}
