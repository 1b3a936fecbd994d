package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/shoal/shoal"
)

func TestConcurrentRequests(t *testing.T) {
	dev, err := shoal.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	server := httptest.NewServer(newHandler(dev))
	defer server.Close()
	expect := func(body string, status int, want string) {
		response, err := server.Client().Post(server.URL+"/sums", "application/json", strings.NewReader(body))
		if err != nil {
			t.Error(err)
			return
		}
		defer response.Body.Close()
		if got, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(got), want) {
			t.Errorf("%s: got %d %s, want %d %s", body, response.StatusCode, got, status, want)
		}
	}

	// Each answer and each fault holds a number of its own request's.
	var clients sync.WaitGroup
	for client := range 16 {
		clients.Go(func() {
			for turn := range 12 {
				const body = `{"Weights": [%d, 1], "Bags": [[0, 0], [0, %d]]}`
				if n := 100*client + turn + 2; n%3 == 0 {
					expect(fmt.Sprintf(body, n, n), http.StatusUnprocessableEntity, fmt.Sprintf("bag 1: index out of range [%d] with length 2", n))
				} else {
					expect(fmt.Sprintf(body, n, 1), http.StatusOK, fmt.Sprintf("[%d,%d]", 2*n, n+1))
				}
			}
		})
	}
	clients.Wait()

	expect(`{}`, http.StatusOK, "[]")
	expect(`{"Bags": [[0], []]}`, http.StatusBadRequest, "row 1 has 0 elements")
	expect(`{"Bags": [[0]]}`, http.StatusUnprocessableEntity, "with length 0")
	expect(`{"Weights": [3e38], "Bags": [[0, 0]]}`, http.StatusUnprocessableEntity, "Inf")
	expect(`[`, http.StatusBadRequest, "EOF")
	if stats := dev.Stats(); stats.Pending != 0 || stats.LiveBytes != 0 {
		t.Errorf("left on the device: %+v", stats)
	}
}
