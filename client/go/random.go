package riffle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"math"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "riffle.example/riffle/rifflev1"
)

// Endless is the count of a stream that runs until it is closed.
const Endless uint64 = math.MaxUint64

// A Seed selects values that are the same for ever, and no more secret than Value. With a nil
// *Seed, values are unpredictable.
type Seed struct {
	// Value has 1 to 32 bytes.
	Value []byte
	// Each Substream is independent.
	Substream uint64
	// Position skips that many bytes.
	Position uint64
}

// Format hides the value.
func (Seed) Format(f fmt.State, _ rune) { fmt.Fprint(f, "riffle.Seed{...}") }

func (s *Seed) message() *pb.Seed {
	if s == nil {
		return nil
	}
	return &pb.Seed{Value: bytes.Clone(s.Value), Substream: s.Substream, Position: s.Position}
}

// RandomBytes returns up to 4,000,000 bytes.
func (c *Client) RandomBytes(ctx context.Context, count uint64, seed *Seed) ([]byte, error) {
	kind := &pb.GenerateRequest_Bytes{Bytes: &pb.RandomBytes{}}
	response, err := call(ctx, c, c.random.Generate, &pb.GenerateRequest{Count: count, Seed: seed.message(), Kind: kind})
	return response.GetData(), err
}

// RandomIntegers returns up to 500,000 integers from low to high, both included.
func (c *Client) RandomIntegers(ctx context.Context, low, high int64, count uint64, seed *Seed) ([]int64, error) {
	kind := &pb.GenerateRequest_Integers{Integers: &pb.Range{Min: low, Max: high}}
	response, err := call(ctx, c, c.random.Generate, &pb.GenerateRequest{Count: count, Seed: seed.message(), Kind: kind})
	return response.GetIntegers(), err
}

// RandomDoubles returns up to 500,000 numbers, uniform in [0, 1).
func (c *Client) RandomDoubles(ctx context.Context, count uint64, seed *Seed) ([]float64, error) {
	kind := &pb.GenerateRequest_Doubles{Doubles: &pb.RandomDoubles{}}
	response, err := call(ctx, c, c.random.Generate, &pb.GenerateRequest{Count: count, Seed: seed.message(), Kind: kind})
	return response.GetDoubles(), err
}

// Shuffle returns the integers from low to high, both included, in random order.
func (c *Client) Shuffle(ctx context.Context, low, high int64, seed *Seed) ([]int64, error) {
	kind := &pb.GenerateRequest_Shuffle{Shuffle: &pb.Range{Min: low, Max: high}}
	response, err := call(ctx, c, c.random.Generate, &pb.GenerateRequest{Seed: seed.message(), Kind: kind})
	return response.GetIntegers(), err
}

// Sample returns distinct integers from low to high, both included, in random order.
func (c *Client) Sample(ctx context.Context, low, high int64, count uint64, seed *Seed) ([]int64, error) {
	kind := &pb.GenerateRequest_Sample{Sample: &pb.Range{Min: low, Max: high}}
	response, err := call(ctx, c, c.random.Generate, &pb.GenerateRequest{Count: count, Seed: seed.message(), Kind: kind})
	return response.GetIntegers(), err
}

// StreamBytes reads count random bytes, which may be [Endless]. A stream that breaks resumes where
// it stopped. Close the reader to end it early.
func (c *Client) StreamBytes(ctx context.Context, count uint64, seed *Seed) io.ReadCloser {
	request := &pb.StreamRequest{Kind: &pb.StreamRequest_Bytes{Bytes: &pb.RandomBytes{}}}
	return newReader(ctx, randomStream(c, request, count, seed, (*pb.RandomResponse).GetData))
}

// StreamIntegers is StreamBytes for integers from low to high, both included. An error is the last
// thing that it yields.
func (c *Client) StreamIntegers(ctx context.Context, low, high int64, count uint64, seed *Seed) iter.Seq2[int64, error] {
	request := &pb.StreamRequest{Kind: &pb.StreamRequest_Integers{Integers: &pb.Range{Min: low, Max: high}}}
	return func(yield func(int64, error) bool) {
		randomStream(c, request, count, seed, (*pb.RandomResponse).GetIntegers).yieldAll(ctx, yield)
	}
}

// StreamDoubles is StreamIntegers for numbers that are uniform in [0, 1).
func (c *Client) StreamDoubles(ctx context.Context, count uint64, seed *Seed) iter.Seq2[float64, error] {
	request := &pb.StreamRequest{Kind: &pb.StreamRequest_Doubles{Doubles: &pb.RandomDoubles{}}}
	return func(yield func(float64, error) bool) {
		randomStream(c, request, count, seed, (*pb.RandomResponse).GetDoubles).yieldAll(ctx, yield)
	}
}

func randomStream[T any](
	c *Client, kind *pb.StreamRequest, count uint64, seed *Seed, contents func(*pb.RandomResponse) []T,
) *stream[pb.RandomResponse, T] {
	rest := &pb.StreamRequest{Kind: kind.Kind, Seed: seed.message()}
	if count != Endless {
		rest.Count = &count
	}
	return &stream[pb.RandomResponse, T]{
		client: c,
		open: func(ctx context.Context) (grpc.ServerStreamingClient[pb.RandomResponse], error) {
			// A message must not change once it is sent.
			return c.random.Stream(ctx, proto.CloneOf(rest))
		},
		advance: func(response *pb.RandomResponse) []T {
			chunk := contents(response)
			if rest.Count != nil {
				*rest.Count -= uint64(len(chunk))
			}
			if rest.Seed != nil {
				rest.Seed.Position = response.Position
			}
			return chunk
		},
		isDone: func() bool { return rest.Count != nil && *rest.Count == 0 },
	}
}
