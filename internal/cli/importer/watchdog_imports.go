package importer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxWatchdogBytes = 1 << 20
	// maxImportCount bounds the expansion of files that import each other repeatedly.
	maxImportCount = 100
)

// codeOrImport matches a fenced code block, a code span, or an @path at the start of a word. Group 1 is the path.
var codeOrImport = regexp.MustCompile("(?ms)^ *```.*?(?:^ *```|\\z)|^ *~~~.*?(?:^ *~~~|\\z)|``[^\n]*?``|`[^`\n]*`|\\B@([^\\s`]*[^\\s`.,;:!?)\\]\"'])")

// importExpander replaces each @path in a text with the content of that file.
type importExpander struct {
	// root contains all files that may be imported, so that a repository cannot copy the user's files into a prompt.
	root          string
	reportSkipped func(key, reason string)
	importCount   int
}

// expand expands text, which is from the last file of importChain. An @word that names no file stays as it is.
func (e *importExpander) expand(text string, importChain []string) string {
	return codeOrImport.ReplaceAllStringFunc(text, func(match string) string {
		path, isImport := strings.CutPrefix(match, "@")
		if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
			path = filepath.Join("/", os.Getenv("HOME"), rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(importChain[len(importChain)-1]), path)
		}
		if !isImport || !paths.Exists(path) {
			return match
		}
		path = paths.ResolveSymlinks(path)
		content, err := e.readImport(path, importChain)
		if err != nil {
			e.reportSkipped(match, err.Error())
			return match
		}
		return strings.TrimSpace(e.expand(content, append(slices.Clip(importChain), path)))
	})
}

func (e *importExpander) readImport(path string, importChain []string) (string, error) {
	switch e.importCount++; {
	case !paths.Contains(e.root, path):
		return "", errors.New("the file is outside the repository")
	case redact.IsCredentialFile(path):
		return "", errors.New("the file holds credentials")
	case slices.Contains(importChain, path):
		return "", errors.New("the file imports itself")
	case e.importCount > maxImportCount:
		return "", fmt.Errorf("a text may import at most %d files", maxImportCount)
	}
	return readText(path)
}

// readText returns a regular text file as UTF-8 with LF line endings.
func readText(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", errors.Unwrap(err)
	case !info.Mode().IsRegular() || info.Size() > maxWatchdogBytes:
		return "", fmt.Errorf("expected a regular file of at most %d MiB", maxWatchdogBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(transform.NewReader(file, textutil.NewDecoder()))
	if err == nil && (!utf8.Valid(text) || slices.Contains(text, 0)) {
		err = errors.New("the file is not UTF-8 text: save it as UTF-8")
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}
