package briefs

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// whatElseItIs says what a file is if it is plainly not a task, and otherwise returns "". Front matter makes any file one.
func (d *Draft) whatElseItIs() string {
	if !d.isFile || d.unreadable || len(d.values) > 0 || d.goal == "" {
		return ""
	}
	const (
		documents = "AGENTS CLAUDE GEMINI CHANGELOG CONTRIBUTING CODE_OF_CONDUCT COPYING LICENSE LICENCE CMakeLists"
		code      = ".c .cc .cpp .cs .css .csv .go .h .java .js .jsx .lock .php .py .rb .rs .sh .sql .svg .ts .tsx"
	)
	name, ext := filepath.Base(d.File), filepath.Ext(d.File)
	switch {
	case slices.Contains(strings.Fields(documents), strings.TrimSuffix(name, ext)):
		return "one of the project's own documents"
	case slices.Contains(strings.Fields(code), ext), strings.HasPrefix(d.goal, "#!/"):
		return "code or data"
	case titleLine(d.goal) != "":
		return ""
	case isJSON(d.goal):
		return "JSON with no title"
	case outlineOf(d.goal).prose == 0:
		return "a template that nobody has filled in"
	}
	return ""
}

// withoutNonTasks drops the tasks that are finished, and the files of a folder that are no task, and says so. It
// refuses a file that is no task and was asked for by name.
func withoutNonTasks(drafts []*Draft, in Input) []*Draft {
	var finished []string
	isPlain := len(in.Command)+len(in.Flags["command"]) > 0 // a command may take any file as its input
	drafts = slices.DeleteFunc(drafts, func(d *Draft) bool {
		switch what := d.whatElseItIs(); {
		case d.isFinished():
			finished = append(finished, d.File)
			return true
		case what == "":
		case d.fromFolder:
			in.OnSkip.Progressf("skipping %s: it is not a task, but %s", text.Escape(d.File), what)
			return true
		case !isPlain:
			d.giveUp(1, "this is not a task, but %s; say what to do, and give the file with --spec or --evidence", what)
		}
		return false
	})
	if len(finished) > 0 {
		in.OnSkip.Progressf("skipping %s marked done or cancelled: %s", text.Count(len(finished), "task"), text.QuoteList(finished))
	}
	return drafts
}
