package ledger

import "os"

// orderWrites makes the file's content reach the disk before anything that is written later.
func orderWrites(f *os.File) error { return f.Sync() }
