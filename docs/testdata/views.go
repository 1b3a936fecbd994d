package page

var data []float32
