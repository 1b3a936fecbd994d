//go:build !js

package main

import (
	"bytes"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

//go:embed index.html
var page []byte

// goTool runs the go command in this package's folder, for js/wasm.
func goTool(args ...string) (string, error) {
	_, source, _, _ := runtime.Caller(0)
	command := exec.Command("go", args...)
	command.Dir, command.Env, command.Stderr = filepath.Dir(source), append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return string(bytes.TrimSpace(out)), nil
}

// site builds the page's program, and serves it with the page and Go's loader.
func site() (http.Handler, error) {
	root, err := goTool("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "julia")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "main.wasm")
	if _, err := goTool("build", "-ldflags=-s", "-o", program); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	serve := func(pattern, name string, data []byte) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
		})
	}
	serve("GET /{$}", "index.html", page)
	for _, file := range []string{program, filepath.Join(root, "lib", "wasm", "wasm_exec.js")} {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		serve("GET /"+filepath.Base(file), file, data)
	}
	return mux, nil
}

func main() {
	log.SetFlags(0)
	port := flag.Int("port", 0, "the port on 127.0.0.1; 0 takes a free one")
	flag.Parse()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		log.Fatal(err)
	}
	handler, err := site()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Open http://%s/\n", listener.Addr())
	log.Fatal(http.Serve(listener, handler))
}
