// Service answers HTTP requests with one device, which they all share. A request
// whose kernel faults gets the fault, and no other request notices.
//
//	curl -d '{"Weights": [0.5, 2, 4], "Bags": [[0, 1], [2, 2], [1, 3]]}' localhost:8080/sums
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/shoal/shoal"
)

//go:generate go tool shoal gen

// bagSum adds the weights that one bag names. The indexes come straight from the
// client: Shoal checks them.
//
//shoal:kernel
func bagSum(t shoal.Thread, weights []float32, bags shoal.View2D[int32]) (sum float32) {
	for k := range bags.Width() {
		sum += weights[bags.At(k, t.X)]
	}
	return sum
}

type request struct {
	Weights []float32
	Bags    [][]int32
}

const (
	maxBody    = 8 << 20
	maxRunning = 4 // requests on the device at once
	patience   = 10 * time.Second
)

// A server lends each request a queue, so that one's copies overlap another's kernel.
type server struct{ queues chan *shoal.Queue }

func newHandler(dev *shoal.Device) http.Handler {
	s := server{make(chan *shoal.Queue, maxRunning)}
	for range maxRunning {
		s.queues <- dev.NewQueue()
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /sums", s.serveSums)
	return http.MaxBytesHandler(mux, maxBody)
}

func (s server) serveSums(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// The kernel stops if the client goes away.
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	sums, err := s.sums(ctx, req)
	switch fault, isFault := errors.AsType[*shoal.Fault](err); {
	case isFault:
		http.Error(w, fmt.Sprintf("bag %d: %s", fault.Thread.X, fault.Msg), http.StatusUnprocessableEntity)
	case errors.Is(err, shoal.ErrRange):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(sums); err != nil { // JSON has no infinity
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	}
}

func (s server) sums(ctx context.Context, req request) ([]float32, error) {
	bags, err := shoal.FromRows(req.Bags)
	if err != nil {
		return nil, err
	}
	select {
	case q := <-s.queues:
		defer func() { s.queues <- q }()
		sums := make([]float32, bags.Height())
		return sums, q.Run(ctx, shoal.Grid(len(sums)), bagSumCall(sums, req.Weights, bags))
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func main() {
	address := flag.String("listen", "localhost:8080", "the `address` to serve on")
	flag.Parse()
	dev, err := shoal.Open(shoal.MemoryLimit(1 << 30))
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving on %s with %v", *address, dev.Info())
	log.Fatal((&http.Server{Addr: *address, Handler: newHandler(dev), ReadTimeout: patience}).ListenAndServe())
}
