package github

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// workerKey is in the mark of a comment that a worker made with gh.
const workerKey = "worker"

// MarkComments returns a call of gh that posts the same comments as the given one, with wavedeck's mark. Any other call
// is returned as it is. So is a file that cannot be read, for gh to explain.
func MarkComments(args []string, stdin io.Reader) ([]string, io.Reader) {
	c := &markedCall{args: slices.Clone(args), stdin: stdin}
	switch noun, verb := commandOf(args); {
	case noun == "api" && slices.ContainsFunc(args, regexp.MustCompile(commentPath).MatchString):
		c.rewrite(c.markField, "-f", "--raw-field", "-F", "--field")
		c.rewrite(c.markInput, "--input")
	case noun == "api" && verb == "graphql" && regexp.MustCompile(commentMutation).MatchString(strings.Join(args, " ")):
		c.rewrite(c.markField, "-f", "--raw-field", "-F", "--field")
	case noun != "issue" && noun != "pr":
	case verb == "comment" || verb == "review":
		c.rewrite(markValue, "-b", "--body")
		c.rewrite(c.markFile, "-F", "--body-file")
	case verb == "close" || verb == "reopen":
		c.rewrite(markValue, "-c", "--comment")
	}
	return c.args, c.stdin
}

const (
	commentPath     = `^\S*repos/\S+/(issues|pulls)/(\S+/)?(comments|reviews)(/\d+)?(/replies|/events)?/?(\?\S*)?$`
	commentMutation = `\b(add|update|submit)(Comment|IssueComment|PullRequestReview\w*)\s*\(`
)

// commandOf returns the first two words of a call that are not flags, such as "pr" and "comment".
func commandOf(args []string) (noun, verb string) {
	var words []string
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "-R" && args[i-1] != "--repo") {
			words = append(words, arg)
		}
	}
	words = append(words, "", "")
	if words[0] == "api" && slices.Contains(words, "graphql") {
		return "api", "graphql"
	}
	return words[0], words[1]
}

type markedCall struct {
	args  []string
	stdin io.Reader
}

// rewrite replaces each of the named flags and its value, however the two are joined.
func (c *markedCall) rewrite(change func(flag, value string) (newFlag, newValue string), names ...string) {
	for i := 0; i < len(c.args); i++ {
		for _, name := range names {
			joined, isNamed := strings.CutPrefix(c.args[i], name)
			value, hasEquals := strings.CutPrefix(joined, "=")
			end := i + 1
			switch isShort := len(name) == 2; {
			case isNamed && joined == "" && end < len(c.args):
				value, end = c.args[end], end+1
			case !isNamed || joined == "" || !isShort && !hasEquals:
				continue
			}
			flag, value := change(name, value)
			c.args = slices.Replace(c.args, i, end, flag, value)
			i++
			break
		}
	}
}

func (c *markedCall) read(file string) ([]byte, error) {
	if file == "-" {
		return io.ReadAll(c.stdin)
	}
	return os.ReadFile(file)
}

// marked leaves an empty body empty, because gh or GitHub may refuse that.
func marked(body string) string {
	if strings.TrimSpace(body) == "" {
		return body
	}
	return forge.Marked(body, workerKey)
}

func markValue(flag, body string) (string, string) { return flag, marked(body) }

func (c *markedCall) markFile(flag, file string) (string, string) {
	body, err := c.read(file)
	if err != nil {
		return flag, file
	}
	return "--body", marked(string(body))
}

func (c *markedCall) markField(flag, field string) (string, string) {
	name, value, _ := strings.Cut(field, "=")
	if name == "query" {
		literal := regexp.MustCompile(`(\bbody\s*:\s*"(?:[^"\\]|\\.)+)"`)
		return flag, literal.ReplaceAllString(field, "$1"+strings.ReplaceAll(forge.Marked("", workerKey), "\n", `\n`)+`"`)
	}
	if name != "body" && !strings.HasSuffix(name, "[body]") {
		return flag, field
	}
	if file, isFile := strings.CutPrefix(value, "@"); isFile && (flag == "-F" || flag == "--field") {
		body, err := c.read(file)
		if err != nil {
			return flag, field
		}
		value = string(body)
	}
	return "--raw-field", name + "=" + marked(value)
}

func (c *markedCall) markInput(flag, file string) (string, string) {
	data, err := c.read(file)
	if err != nil {
		return flag, file
	}
	c.stdin = bytes.NewReader(markJSON(data))
	return flag, "-"
}

// markJSON marks the body of a comment or a review, and those of a review's comments.
func markJSON(data json.RawMessage) json.RawMessage {
	var doc map[string]json.RawMessage
	if json.Unmarshal(data, &doc) != nil {
		return data
	}
	var body string
	if json.Unmarshal(doc["body"], &body) == nil {
		doc["body"], _ = json.Marshal(marked(body))
	}
	var comments []json.RawMessage
	if json.Unmarshal(doc["comments"], &comments) == nil {
		for i := range comments {
			comments[i] = markJSON(comments[i])
		}
		doc["comments"], _ = json.Marshal(comments)
	}
	data, _ = json.Marshal(doc) // all of it was just decoded
	return data
}
