package rest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// workerKey is in the mark of a comment that a worker made with a Tool.
const workerKey = "worker"

// bodyNames are the fields that hold a comment's text. The second is that of a draft on GitLab.
var bodyNames = []string{"body", "note"}

// A Call is a worker's call of a Tool, whose comments are to get wavedeck's mark.
type Call struct {
	Args  []string
	Stdin io.Reader
	// Escape, if set, takes from a body what the forge would act on.
	Escape func(string) string
}

// Rewrite replaces each of the named flags and its value, however the two are joined.
func (c *Call) Rewrite(change func(flag, value string) (newFlag, newValue string), names ...string) {
	for i := 0; i < len(c.Args); i++ {
		for _, name := range names {
			joined, isNamed := strings.CutPrefix(c.Args[i], name)
			value, hasEquals := strings.CutPrefix(joined, "=")
			end := i + 1
			switch isShort := len(name) == 2; {
			case isNamed && joined == "" && end < len(c.Args):
				value, end = c.Args[end], end+1
			case !isNamed || joined == "" || !isShort && !hasEquals:
				continue
			}
			flag, value := change(name, value)
			c.Args = slices.Replace(c.Args, i, end, flag, value)
			i++
			break
		}
	}
}

func (c *Call) read(file string) ([]byte, error) {
	if file == "-" {
		return io.ReadAll(c.Stdin)
	}
	return os.ReadFile(file)
}

// marked leaves an empty body empty, because the tool or the forge may refuse that.
func (c *Call) marked(body string) string {
	if strings.TrimSpace(body) == "" {
		return body
	}
	if c.Escape != nil {
		body = c.Escape(body)
	}
	return forge.Marked(body, workerKey)
}

// MarkValue marks a flag's value.
func (c *Call) MarkValue(flag, body string) (string, string) { return flag, c.marked(body) }

// MarkQuery marks a body that is in the query of the argument at i.
func (c *Call) MarkQuery(i int) {
	path, encoded, _ := strings.Cut(c.Args[i], "?")
	query, _ := url.ParseQuery(encoded) // it keeps the parts that are valid
	for _, name := range bodyNames {
		if query.Has(name) {
			query.Set(name, c.marked(query.Get(name)))
			c.Args[i] = path + "?" + query.Encode()
		}
	}
}

// MarkAPI marks the bodies in a call of "api".
func (c *Call) MarkAPI() {
	c.Rewrite(c.markField, "-f", "--raw-field", "-F", "--field", "--form")
	c.Rewrite(c.markInput, "--input")
}

func (c *Call) markField(flag, field string) (string, string) {
	name, value, _ := strings.Cut(field, "=")
	if name == "query" {
		literal := regexp.MustCompile(`(\bbody\s*:\s*"(?:[^"\\]|\\.)+)"`)
		return flag, literal.ReplaceAllString(field, "$1"+strings.ReplaceAll(forge.Marked("", workerKey), "\n", `\n`)+`"`)
	}
	if !slices.Contains(bodyNames, name) && !strings.HasSuffix(name, "[body]") {
		return flag, field
	}
	if file, isFile := strings.CutPrefix(value, "@"); isFile && flag != "-f" && flag != "--raw-field" {
		body, err := c.read(file)
		if err != nil {
			return flag, field
		}
		value = string(body)
	}
	if flag != "--form" { // which cannot be mixed with the others
		flag = "--raw-field"
	}
	return flag, name + "=" + c.marked(value)
}

func (c *Call) markInput(flag, file string) (string, string) {
	data, err := c.read(file)
	if err != nil {
		return flag, file
	}
	c.Stdin = bytes.NewReader(c.markJSON(data))
	return flag, "-"
}

// markJSON marks the body of a comment or a review, and those of a review's comments.
func (c *Call) markJSON(data json.RawMessage) json.RawMessage {
	var doc map[string]json.RawMessage
	if json.Unmarshal(data, &doc) != nil {
		return data
	}
	for _, name := range bodyNames {
		var body string
		if json.Unmarshal(doc[name], &body) == nil {
			doc[name], _ = json.Marshal(c.marked(body))
		}
	}
	var comments []json.RawMessage
	if json.Unmarshal(doc["comments"], &comments) == nil {
		for i := range comments {
			comments[i] = c.markJSON(comments[i])
		}
		doc["comments"], _ = json.Marshal(comments)
	}
	data, _ = json.Marshal(doc) // all of it was just decoded
	return data
}

// CommandOf returns the first two words of a call that are not flags, such as "pr" and "comment".
func CommandOf(args []string) (noun, verb string) {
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

// MarkFile turns a flag that names a file into --body.
func (c *Call) MarkFile(flag, file string) (string, string) {
	body, err := c.read(file)
	if err != nil {
		return flag, file
	}
	return "--body", c.marked(string(body))
}
