package overlay

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
)

func (k *kustomization) readGenerators() {
	k.layer.fixed.GeneratorOptions = withEscapedKeys(k.written.GeneratorOptions)
	for i, g := range k.written.ConfigMapGenerator {
		at := k.report.At("configMapGenerator").Index(i)
		s := k.step(at, func(out *types.Kustomization) {
			out.ConfigMapGenerator = append(out.ConfigMapGenerator, g)
		})
		k.rewriteGenerator(s, &g.GeneratorArgs, false)
	}
	for i, g := range k.written.SecretGenerator {
		at := k.report.At("secretGenerator").Index(i)
		s := k.step(at, func(out *types.Kustomization) { out.SecretGenerator = append(out.SecretGenerator, g) })
		k.rewriteGenerator(s, &g.GeneratorArgs, true)
	}
}

// rewriteGenerator points a generator at stored files, and has it mark what it makes.
// It also catches the errors whose message from kustomize would show a secret value.
func (k *kustomization) rewriteGenerator(s *step, g *types.GeneratorArgs, isSecret bool) {
	if g.Name == "" {
		s.at.Errorf("needs a name")
	}
	behaviors := []string{"create", "merge", "replace"}
	if g.Behavior != "" && !slices.Contains(behaviors, g.Behavior) {
		s.at.At("behavior").Errorf("expected create, merge or replace%s", diag.Suggest(g.Behavior, behaviors))
	}
	for i, literal := range g.LiteralSources {
		at := s.at.At("literals").Index(i)
		if strings.Index(literal, "=") < 1 {
			at.Errorf("expected key=value")
		} else if problem := pairProblem(literal); isSecret && problem != "" {
			at.Errorf("%s", problem)
		}
	}
	sources := types.KvPairSources{LiteralSources: g.LiteralSources}
	for i, written := range g.FileSources {
		sources.FileSources = append(sources.FileSources, k.fileSource(s.at.At("files").Index(i), written))
	}
	for i, written := range g.EnvSources {
		sources.EnvSources = append(sources.EnvSources, k.envSource(s.at.At("envs").Index(i), written, isSecret))
	}
	if g.EnvSource != "" {
		sources.EnvSources = append(sources.EnvSources, k.envSource(s.at.At("env"), g.EnvSource, isSecret))
	}
	g.KvPairSources = sources
	mark := &types.GeneratorOptions{Annotations: map[string]string{stepMark(s.number): generatedMark}}
	g.Options = types.MergeGlobalOptionsIntoLocal(withEscapedKeys(g.Options), mark)
}

// withEscapedKeys keeps a generated object that is only local config among kustomize's results, where its values are
// needed to tell what was copied from it.
func withEscapedKeys(options *types.GeneratorOptions) *types.GeneratorOptions {
	if options == nil {
		return nil
	}
	escaped := *options
	escaped.Annotations = map[string]string{}
	for key, value := range options.Annotations {
		escaped.Annotations[escapeText(key)] = value
	}
	return &escaped
}

func (k *kustomization) fileSource(at diag.Report, written string) string {
	key, file, keyed := strings.Cut(written, "=")
	if !keyed || strings.Contains(key, "/") { // the = of a URL's query
		key, file = path.Base(written), written
	}
	_, text, ok := k.file(at, file)
	if ok && (key == "" || strings.Contains(key, "=")) {
		at.Errorf("expected path or key=path")
	}
	return key + "=" + k.store(text)
}

func (k *kustomization) envSource(at diag.Report, written string, isSecret bool) string {
	// kustomize stops at a longer line without a word, and drops the rest of the file.
	const maxLine = 64<<10 - 1
	name, data, _ := k.file(at, written)
	refuse := func(line int, problem string) {
		where := diag.Position{File: k.input.show(name), Line: line}
		k.diagnostics = append(k.diagnostics, where.Errorf("%s", problem)...)
	}
	text := textfile.Decode(data)
	if line := textfile.NULLine(text); line > 0 {
		refuse(line, textfile.ErrEncoding.Error())
		return k.store(nil)
	}
	lines := bytes.Split(text, []byte("\n"))
	for _, damage := range textfile.FindDamage(data) {
		if isComment := bytes.HasPrefix(bytes.TrimSpace(lines[damage.Line-1]), []byte("#")); !isComment {
			refuse(damage.Line, textfile.ErrDamaged.Error())
		}
	}
	for i, line := range lines {
		if len(line) > maxLine {
			refuse(i+1, "expected a line of UTF-8 under 64 KiB; put this value in a file of its own, under files")
		}
	}
	if line, problem := envProblem(string(text)); isSecret && line > 0 {
		refuse(line, problem)
	}
	return k.store(text)
}
