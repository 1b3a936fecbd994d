// Browsertest runs a Go program built for js/wasm in headless Chromium, with WebGPU:
//
//	GOOS=js GOARCH=wasm go test -exec /path/to/browsertest ./...
//
// The program gets the arguments, and the environment variables that start with
// SHOAL_. Package chromium says how to choose the browser and its flags.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/chromium"
)

const page = `<!doctype html>
<script src="wasm_exec.js"></script>
<script type="module">
let sent = Promise.resolve();
const send = (path, body) => sent = sent.then(() => fetch(path, {method: "POST", body}));
fs.writeSync = (fd, bytes) => (send("output", bytes.slice()), bytes.length);
const go = Object.assign(new Go(), await (await fetch("process")).json());
go.exit = status => send("exit", String(status));
try {
	await go.run((await WebAssembly.instantiateStreaming(fetch("main.wasm"), go.importObject)).instance);
} catch (e) {
	send("output", e + "\n");
	go.exit(1);
}
</script>`

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: browsertest program.wasm [arguments]")
	}
	status, err := run(os.Args[1:])
	if err != nil {
		log.Fatal("browsertest: ", err)
	}
	os.Exit(status)
}

func run(args []string) (status int, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return 0, fmt.Errorf("go env GOROOT: %w", err)
	}
	exit := make(chan int, 2)
	server := httptest.NewServer(site(strings.TrimSpace(string(root)), args, exit))
	defer server.Close()
	profile, err := os.MkdirTemp("", "browsertest")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(profile)

	browser := chromium.Command(profile, server.URL)
	if err := browser.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- browser.Wait() }()
	select {
	case status = <-exit:
		if browser.Process.Signal(os.Interrupt) != nil {
			browser.Process.Kill()
		}
		<-ended
		return status, nil
	case err := <-ended:
		return 0, errors.Join(errors.New("the browser ended before the program did"), err)
	}
}

func site(goroot string, args []string, exit chan<- int) http.Handler {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "SHOAL_") {
			env[name] = value
		}
	}
	file := func(path string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) }
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, page) })
	mux.Handle("GET /wasm_exec.js", file(filepath.Join(goroot, "lib", "wasm", "wasm_exec.js")))
	mux.Handle("GET /main.wasm", file(args[0]))
	mux.HandleFunc("GET /process", func(w http.ResponseWriter, _ *http.Request) {
		json.NewEncoder(w).Encode(map[string]any{"argv": args, "env": env})
	})
	mux.HandleFunc("POST /output", func(_ http.ResponseWriter, r *http.Request) { io.Copy(os.Stdout, r.Body) })
	mux.HandleFunc("POST /exit", func(_ http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		status, err := strconv.Atoi(string(text))
		if err != nil {
			status = 1
		}
		exit <- status
	})
	return mux
}
