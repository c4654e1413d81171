package pool

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/text"
)

// mentionedBy returns the files that the inputs mention, and those that these mention in turn. That covers each format's
// way to include another file, such as pip's -r, eval_gemfile, or a line of a recipe. A needless one only costs an install.
// It also returns what the recipes and scripts among them read in bulk.
func (c *Checkout) mentionedBy(isInput func(file string) bool) (map[string]bool, globs) {
	isOwn := func(e *listing.Entry) bool { return e.Origin != listing.Installed }
	mentioned, read := map[string]bool{}, globs{}
	var unread []string
	for file, e := range c.files.Where(isOwn) {
		if e.Origin != listing.Included && !e.IsDir() && isInput(file) {
			unread = append(unread, file)
		}
	}
	for i := 0; i < len(unread); i++ {
		if !mayInclude(unread[i]) {
			continue
		}
		content := c.readStart(unread[i])
		decoded, _ := text.Decode([]byte(content)) // pip reads UTF-16 too
		content, dir, ext := cmp.Or(decoded, content), path.Dir(unread[i]), path.Ext(unread[i])
		if hasCommands(unread[i]) {
			read.add(content, dir, ".")
		}
		for word := range strings.FieldsFuncSeq(content, endsPath) {
			if strings.HasPrefix(word, "-r") || strings.HasPrefix(word, "-c") { // pip takes -rFILE
				word = word[2:]
			}
			module := word // as a script imports another
			if ext == ".py" {
				module = strings.ReplaceAll(word, ".", "/")
			}
			for _, file := range []string{path.Join(dir, word), path.Join(".", word), path.Join(dir, module+ext)} {
				if e := c.files.Find(file); e != nil && isOwn(e) && !e.IsDir() && !mentioned[file] && !isInput(file) {
					mentioned[file], unread = true, append(unread, file)
				}
			}
		}
	}
	return mentioned, read
}

func hasCommands(file string) bool {
	for _, names := range recipeFiles {
		if slices.Contains(names, path.Base(file)) {
			return true
		}
	}
	return path.Ext(file) == ".mk" || path.Ext(file) == ".sh"
}

func endsPath(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`()[]{}<>,;:=|&", r)
}

// mayInclude is false for files that mention many sources and include none. namedFiles follows the scripts of a package.json.
func mayInclude(file string) bool {
	switch path.Ext(file) {
	case ".json", ".lock", ".lockb", ".sum", ".md", ".rst", ".patch", ".tgz", ".whl":
		return false
	}
	return path.Base(file) != "pnpm-lock.yaml" && !strings.HasPrefix(file, ".yarn/")
}
