package api

// A Suggester is a document whose text ends with a command to run next, which its JSON leaves out.
type Suggester interface {
	Suggestion() string // may be empty
}

func (d *WorkersDoc) Suggestion() string { return d.Next }
func (d *WorkerDoc) Suggestion() string  { return d.Next }
func (d *InitDoc) Suggestion() string    { return d.Next }
