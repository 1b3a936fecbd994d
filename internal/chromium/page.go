package chromium

import (
	"bufio"
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"testing"
	"time"
)

// An Object is a command's parameters.
type Object = map[string]any

// A Page is a tab, driven by the DevTools protocol over a pair of pipes. Its methods
// end the test if they fail.
type Page struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
}

// patience is for a machine that is busy, and compiles shaders in software.
const patience = time.Minute

// Open starts a browser that lasts as long as the test, with a blank page. If there is no
// browser it skips the test, unless CI is set.
func Open(t *testing.T) *Page {
	p := &Page{t: t}
	browser := Command(t.TempDir(), "--remote-debugging-pipe")
	if browser.Err != nil && os.Getenv("CI") == "" {
		t.Skip(browser.Err)
	}
	commands, to, err := os.Pipe()
	p.check(err)
	from, replies, err := os.Pipe()
	p.check(err)
	p.check(from.SetReadDeadline(time.Now().Add(5 * patience)))
	p.to, p.from, browser.ExtraFiles = to, bufio.NewReader(from), []*os.File{commands, replies}
	p.check(browser.Start())
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		to.Close() // which tells it to end
		defer time.AfterFunc(20*time.Second, func() { browser.Process.Kill() }).Stop()
		browser.Wait()
		from.Close()
	})

	var tab struct{ TargetID, SessionID string }
	p.Call("Target.createTarget", Object{"url": "about:blank"}, &tab)
	p.Call("Target.attachToTarget", Object{"targetId": tab.TargetID, "flatten": true}, &tab)
	p.session = tab.SessionID
	return p
}

func (p *Page) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Call sends a command, and decodes its result into result unless that is nil.
func (p *Page) Call(method string, params Object, result any) {
	p.t.Helper()
	p.calls++
	command := Object{"id": p.calls, "method": method, "params": params}
	if p.session != "" {
		command["sessionId"] = p.session
	}
	text, err := json.Marshal(command)
	p.check(err)
	_, err = p.to.Write(append(text, 0))
	p.check(err)
	for {
		text, err := p.from.ReadBytes(0)
		p.check(err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		if p.check(json.Unmarshal(text[:len(text)-1], &reply)); reply.ID != p.calls {
			continue // an event
		}
		if reply.Error != nil {
			p.t.Fatalf("%s: %s", method, reply.Error)
		}
		if result != nil {
			p.check(json.Unmarshal(reply.Result, result))
		}
		return
	}
}

// Eval returns the value of a JavaScript expression, or nil if it throws.
func (p *Page) Eval(expression string) any {
	p.t.Helper()
	var reply struct{ Result struct{ Value any } }
	p.Call("Runtime.evaluate", Object{"expression": expression, "returnByValue": true, "awaitPromise": true}, &reply)
	return reply.Result.Value
}

// Await waits until done reports true.
func (p *Page) Await(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("still waiting for %s; the page says %q", what, p.Eval("document.body.innerText"))
		}
	}
}

// Screenshot returns what the page shows.
func (p *Page) Screenshot() image.Image {
	p.t.Helper()
	var reply struct{ Data []byte }
	p.Call("Page.captureScreenshot", Object{"optimizeForSpeed": true}, &reply)
	img, err := png.Decode(bytes.NewReader(reply.Data))
	p.check(err)
	return img
}
