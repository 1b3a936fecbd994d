package page

var x []float32
