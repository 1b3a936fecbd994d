package ir

// The first parameters of every launch. Each parameter has 64 bits.
const (
	ParamID     = iota // the launch's number
	ParamStop          // the address of a u32 that ends the launch when it equals the number
	ParamRecord        // the address of the fault record
	ParamLog           // the address of println's output
	ParamSize          // the grid's three sizes
	ParamArgs   = ParamSize + 3
)

// The 64-bit words of a fault record. The thread that fails a check swaps the
// launch's number into the stop word, and writes the record if it was the first.
const (
	RecordSite     = iota // the check's site plus one
	RecordOperands        // its two numbers, then the cell's three coordinates
	RecordWords    = RecordOperands + 5
)

// RecordCancel is the word after the record. Where the record is the host's own
// memory, the host makes this word non-zero to ask the launch to stop.
const RecordCancel = RecordWords

// PollInterval is the work between two looks at the stop word.
const PollInterval = 4096
