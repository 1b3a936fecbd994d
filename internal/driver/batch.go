package driver

// A Command is a dispatch if it has Code, a fill if it has a Pattern, and
// otherwise a copy.
type Command struct {
	Dispatch
	Dst, Src Memory
	Pattern  []byte
}

// Issue adds the command to a stream.
func (c *Command) Issue(s Stream) error {
	switch {
	case c.Code != nil:
		return s.Dispatch(&c.Dispatch)
	case c.Pattern != nil:
		return s.Fill(c.Dst, c.Pattern)
	}
	return s.Copy(c.Dst, c.Src)
}

// A Batcher is a Device that can take many commands as one submission.
type Batcher interface {
	// NewBatch prepares commands, which it may keep, to run in order any number of
	// times. Their code and memory last as long as the batch is replayed. Host
	// memory among them is Mapped, and no command copies from host to host.
	NewBatch(commands []Command) (Batch, error)
}

// A Batch is prepared commands. It is never replayed twice at once.
type Batch interface {
	// Replay adds the commands to a stream. They see host memory as it is then.
	Replay(s Stream) error
	Close() error
}
