module github.com/shoal/shoal/examples/ecosystem

go 1.26.0

tool github.com/shoal/shoal/cmd/shoal

require (
	github.com/apache/arrow-go/v18 v18.9.0
	github.com/shoal/shoal v0.0.0
	github.com/tetratelabs/wazero v1.12.0
	gonum.org/v1/gonum v0.18.0
)

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/goccy/go-json v0.12.0 // indirect
	github.com/google/flatbuffers v25.12.19+incompatible // indirect
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	github.com/zeebo/xxh3 v1.1.0 // indirect
	golang.org/x/exp v0.0.0-20260112195511-716be5621a96 // indirect
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)

replace github.com/shoal/shoal => ../..
