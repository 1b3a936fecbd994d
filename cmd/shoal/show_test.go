package main

import (
	"os"
	"strings"
	"testing"
)

func TestShow(t *testing.T) {
	const show, matmul = "show -grid 1024x1024 ", " ../../examples/matmul matmul"
	expect(t, show+"-args n=1024"+matmul, 0, "ret;\n}\n\n== plan\n* 0: tile")
	expect(t, show+"-args n=1024 -only source,kernel"+matmul, 0, "}\n\n== kernel\nmem")
	expect(t, show+"-args n=1024 -only plan -variant 1"+matmul, 0, "\n* 1: tile")
	expect(t, show+"-args n=1024 -only ptx -sm 61"+matmul, 0, ".target sm_60")
	expect(t, show+"-args n=1024 -variant 99"+matmul, 1, "has the variants 0 to")
	expect(t, show+matmul, 1, "not given: n=")
	expect(t, show+"-only checks ../../bench/views matmul", 0, "none")
	expect(t, show+"-args b=1024x1023/-1x2048 -only checks ../../bench/views matmul", 0, "kernels.go:19:29: index out of range")
	expect(t, show+"-args b=1024 ../../bench/views matmul", 1, "b=1024: want 2 positive sizes")
	expect(t, "show -only ptx ./testdata/kernels vote", 0, "lop3.b32")
	expect(t, "show -only opencl ./testdata/kernels vote", 0, "bitselect")
	expect(t, show+"-args n=1024,b=5 -only wgsl,checks"+matmul, 0, "@compute")
	expect(t, "show -only wgsl,ptx k", 1, "one language at a time")
	expect(t, "show -only checks -grid 64x8 -args src=64x7 ./testdata/kernels shade", 0, "index out of range")
	expect(t, "show", 2, "usage: shoal show")
	expect(t, "show -only sass k", 1, `no part "sass"`)
	expect(t, "show -sm 35 k", 1, "want 52 or more")
}

func TestShowAsDocumented(t *testing.T) {
	t.Chdir("../..")
	page, err := os.ReadFile("docs/debugging.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := strings.Split(strings.ReplaceAll(string(page), "\r", ""), "$ go tool shoal ")[1:]
	if len(examples) == 0 {
		t.Fatal("the page has no example")
	}
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		command, output, _ := strings.Cut(example, "\n")
		expect(t, command, 0, output)
	}
}
