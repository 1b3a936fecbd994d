// Browser times a matrix multiply beside GPU.js's WebGPU mode, on one GPUDevice in one
// page, and checks both products against plain Go's. From the root of the repository:
//
//	npm install --ignore-scripts --prefix /tmp/peer gpu.js
//	go build -o /tmp/browsertest ./internal/browsertest
//	GOOS=js GOARCH=wasm go run -exec '/tmp/browsertest -script /tmp/peer/node_modules/gpu.js/dist/gpu-browser.js' ./bench/browser
package main

import (
	"flag"
	"log"
)

func main() {
	log.SetFlags(0)
	n := flag.Int("n", 512, "the side of the matrices")
	runs := flag.Int("runs", 7, "timings of each row, of which the median counts")
	flag.Parse()
	if *n < 1 || *runs < 1 {
		log.Fatal("browser: -n and -runs must be positive")
	}
	if err := compare(*n, *runs); err != nil {
		log.Fatal("browser: ", err)
	}
}
