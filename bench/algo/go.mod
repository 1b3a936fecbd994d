module github.com/shoal/shoal/bench/algo

go 1.26.0

tool github.com/shoal/shoal/cmd/shoal

replace github.com/shoal/shoal => ../..

require (
	github.com/shoal/shoal v0.0.0-00010101000000-000000000000
	gonum.org/v1/gonum v0.18.0
)

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)
