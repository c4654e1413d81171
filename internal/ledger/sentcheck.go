package ledger

import (
	"errors"
	"os"
)

// A SentCheck is a check that another machine has asked for. A worker keeps only its latest, with the result.
type SentCheck[Request, Result any] struct {
	Dir WorkerDir
	ID  string
}

type sentCheckFile[Request, Result any] struct {
	ID      string  `json:"id"`
	Request Request `json:"request"`
	Result  *Result `json:"result,omitempty"`
}

func (c SentCheck[_, _]) path() string { return c.Dir.Path("sent-check.json") }

func (c SentCheck[Request, Result]) read() (file sentCheckFile[Request, Result], err error) {
	err = readJSON(c.path(), &file)
	if err == nil && file.ID != c.ID {
		return sentCheckFile[Request, Result]{}, errors.New("a later check has replaced this one")
	}
	return file, err
}

// IsLatest reports whether Begin has been called for this check, and for none since.
func (c SentCheck[_, _]) IsLatest() bool {
	_, err := c.read()
	return err == nil
}

// Begin stores the request, and removes the log of the check before.
func (c SentCheck[Request, Result]) Begin(request Request) error {
	_ = os.Remove(c.Dir.CheckLog())
	return publishJSON(c.path(), sentCheckFile[Request, Result]{ID: c.ID, Request: request})
}

// Request returns what Begin stored.
func (c SentCheck[Request, _]) Request() (Request, error) {
	file, err := c.read()
	return file.Request, err
}

// End stores the result.
func (c SentCheck[_, Result]) End(result Result) error {
	file, err := c.read()
	if err != nil {
		return err
	}
	file.Result = &result
	return publishJSON(c.path(), file)
}

// Result returns nil until the check has ended.
func (c SentCheck[_, Result]) Result() *Result {
	file, _ := c.read()
	return file.Result
}
