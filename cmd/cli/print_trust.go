package cli

import (
	"fmt"
	"io"

	"github.com/wavedeck/wavedeck/cmd/api"
)

func printTrust(out io.Writer, doc *api.TrustDoc) {
	if doc.Error != nil {
		return
	}
	if len(doc.Settings)+len(doc.Kept) == 0 {
		fmt.Fprintln(out, "nothing needs approval")
	}
	for _, change := range doc.Kept {
		fmt.Fprintln(out, "kept:", change)
	}
	for _, s := range doc.Settings {
		fmt.Fprintf(out, "approved %s = %s\n", s.Key, s.Value)
	}
}
