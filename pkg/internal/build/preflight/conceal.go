package preflight

import (
	"regexp"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/config"
)

const concealed = "<secret>"

// Shorter runs than this are in any text.
var word = regexp.MustCompile(`[\pL\pN]{4,}`)

// secretFiles returns those of the user's secret files that a program can see, under any path.
func secretFiles(s subject) []config.File {
	var files []config.File
	for _, file := range filesOf(s) {
		for _, data := range s.Files {
			if file.Contents.IsSecret() && file.Contents.String() == string(data) {
				files = append(files, file)
				break
			}
		}
	}
	return files
}

// conceal hides each word of a program's message that a secret file has, since a parser quotes what it chokes on.
func conceal(message string, files []config.File) string {
	return word.ReplaceAllStringFunc(message, func(word string) string {
		holds := func(f config.File) bool { return strings.Contains(string(f.Contents.Decoded()), word) }
		if slices.ContainsFunc(files, holds) {
			return concealed
		}
		return word
	})
}
