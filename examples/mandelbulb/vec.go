package main

import "github.com/shoal/shoal/math32"

// A vec is a point or a direction in space.
type vec struct{ X, Y, Z float32 }

func (a vec) add(b vec) vec       { return vec{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }
func (a vec) scale(k float32) vec { return vec{a.X * k, a.Y * k, a.Z * k} }
func (a vec) dot(b vec) float32   { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }
func (a vec) length() float32     { return math32.Sqrt(a.dot(a)) }
func (a vec) unit() vec           { return a.scale(1 / a.length()) }

func (a vec) cross(b vec) vec {
	return vec{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X}
}
