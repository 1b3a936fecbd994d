package dynamic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic"
)

func Example() {
	k, err := dynamic.Compile(`
//shoal:kernel
func scale(t shoal.Thread, x []float32, by float32) float32 { return by * x[t.X] }`)
	if err != nil {
		log.Fatal(err)
	}
	defer k.Close()
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	out := make([]float32, 3)
	call, err := k.Call(out, []float32{1, 2, 3}, 0.5)
	if err != nil {
		log.Fatal(err)
	}
	if err := dev.Run(context.Background(), shoal.Grid(3), call); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output: [0.5 1 1.5]
}

func ExampleProgram() {
	var p dynamic.Program
	if err := p.Add("plot.go", `
//shoal:kernel
func plot(t shoal.Thread) float32 { return f(float32(t.X) * step) }`); err != nil {
		log.Fatal(err)
	}
	if err := p.SetConst("step", 0.25); err != nil {
		log.Fatal(err)
	}
	for _, formula := range []string{"math32.Sin(x)", "x * y"} {
		if err := p.Replace("formula.go", "func f(x float32) float32 { return "+formula+" }"); err != nil {
			log.Fatal(err)
		}
		if k, err := p.Compile("plot"); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(k.Name(), k.Params())
		}
	}
	for _, d := range p.Decls() {
		fmt.Println(d.Kind, d.Name)
	}
	// Output:
	// plot [{out []float32 true}]
	// formula.go:1:40: undefined: y
	// func f
	// kernel plot
	// const step
}
