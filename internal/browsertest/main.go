// Browsertest runs a Go program built for js/wasm in headless Chromium, with WebGPU:
//
//	GOOS=js GOARCH=wasm go test -exec /path/to/browsertest ./...
//
// The program gets the arguments, and the environment variables that start with
// SHOAL_. With -script before the program, the page first loads that file. Package
// chromium says how to choose the browser and its flags.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/shoal/shoal/internal/chromium"
)

const page = `<!doctype html>
<meta charset="utf-8">
<script src="wasm_exec.js"></script>
<script src="script.js"></script>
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
	script := flag.String("script", "", "a `file` of JavaScript for the page to load")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: browsertest [-script file] program.wasm [arguments]")
	}
	status, err := run(*script, flag.Args())
	if err != nil {
		log.Fatal("browsertest: ", err)
	}
	os.Exit(status)
}

func run(script string, args []string) (status int, err error) {
	for _, file := range []string{args[0], cmp.Or(script, args[0])} {
		if _, err := os.Stat(file); err != nil {
			return 0, err
		}
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return 0, fmt.Errorf("go env GOROOT: %w", err)
	}
	exit := make(chan int, 2)
	server := httptest.NewServer(site(strings.TrimSpace(string(root)), script, args, exit))
	defer server.Close()
	profile, err := os.MkdirTemp("", "browsertest")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(profile)

	browser := chromium.Command(profile, server.URL)
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := browser.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- browser.Wait() }()
	select {
	case status = <-exit:
	case <-interrupted.Done():
		err = context.Cause(interrupted)
	case err := <-ended:
		return 0, errors.Join(errors.New("the browser ended before the program did"), err)
	}
	if browser.Process.Signal(os.Interrupt) != nil {
		browser.Process.Kill()
	}
	<-ended
	return status, err
}

func site(goroot, script string, args []string, exit chan<- int) http.Handler {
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
	if script != "" {
		mux.Handle("GET /script.js", file(script))
	} else {
		mux.HandleFunc("GET /script.js", func(http.ResponseWriter, *http.Request) {})
	}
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
