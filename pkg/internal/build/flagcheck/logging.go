package flagcheck

import (
	"cmp"
	"flag"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-base/featuregate"
	logsapi "k8s.io/component-base/logs/api/v1"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// loggingSettings are the kubelet's or kube-proxy's. Flags win over them.
type loggingSettings struct {
	Logging      logsapi.LoggingConfiguration `json:"logging"`
	FeatureGates map[string]bool              `json:"featureGates"`
}

// registerJSON makes the format known by name. Its real factory would link zap, and nothing is logged here.
var registerJSON = sync.OnceFunc(func() {
	_ = logsapi.RegisterLogFormat(logsapi.JSONLogFormat, nil, logsapi.LoggingBetaOptions) // fails only if it is known
})

// loggingField is what goes with a field of a LoggingConfiguration.
type loggingField struct{ flag, advice string }

const enableAlphaOptions = "turn the feature gate LoggingAlphaOptions on, or remove this"

var loggingFields = map[string]loggingField{
	"format":                      {"logging-format", "use text, or json with the feature gate LoggingBetaOptions on"},
	"flushFrequency":              {"log-flush-frequency", "the default is 5s"},
	"verbosity":                   {"v", "the usual levels are 0 to 10"},
	"vmodule":                     {"vmodule", "give patterns and levels with the format text, or remove this"},
	"options.text.splitStream":    {"log-text-split-stream", enableAlphaOptions},
	"options.text.infoBufferSize": {"log-text-info-buffer-size", enableAlphaOptions},
	"options.json.splitStream":    {"log-json-split-stream", enableAlphaOptions},
	"options.json.infoBufferSize": {"log-json-info-buffer-size", enableAlphaOptions},
}

// logging reads the flags and validates the result with the code that every program of Kubernetes uses.
func logging(line cmdline.Line, settings loggingSettings) Problems {
	registerJSON()
	config := &settings.Logging
	logsapi.SetRecommendedLoggingConfiguration(config)
	fromFile := config.Options // defining the flags resets some of these
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	logsapi.AddGoFlags(config, flags)
	config.Options = fromFile

	for _, given := range line {
		if flags.Lookup(given.Name()) == nil {
			continue
		}
		value := given.Value()
		if !strings.Contains(string(given), "=") {
			value = "true"
		}
		if err := flags.Set(given.Name(), value); err != nil {
			return errorAt(given, "--%s does not take %q: %v", given.Name(), value, err)
		}
	}

	var problems Problems
	gates := loggingGates{gates: gatesOf(line, settings.FeatureGates)}
	for _, err := range logsapi.Validate(config, gates, field.NewPath("logging")) {
		key, _, _ := strings.Cut(strings.TrimPrefix(err.Field, "logging."), "[")
		about := loggingFields[key]
		name := err.Field
		if line.Has(about.flag) {
			name = "--" + about.flag + "=" + line.Value(about.flag)
		} else if key == "format" {
			name += " " + strconv.Quote(config.Format)
		}
		advice := cmp.Or(about.advice, "remove this")
		found := errorAt(line.Last(about.flag), "%s is refused: %s; %s", name, err.Detail, advice)
		problems = append(problems, found.orIn(err.Field)...)
	}
	return problems
}

// loggingGates answers for the two gates that logsapi.Validate asks about. The library's own gate would log.
type loggingGates struct {
	featuregate.FeatureGate
	gates
}

func (g loggingGates) Enabled(gate featuregate.Feature) bool {
	if gate == logsapi.LoggingAlphaOptions {
		return g.isOn(string(gate), g.isOn("AllAlpha", false))
	}
	return g.isOn(string(gate), g.isOn("AllBeta", true))
}
