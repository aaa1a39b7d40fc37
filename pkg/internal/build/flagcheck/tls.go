package flagcheck

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/tlsutil"
	"golang.org/x/net/http2"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// servingSettings are the kubelet's. Its flags win over them.
type servingSettings struct {
	CipherSuites []string `json:"tlsCipherSuites"`
	MinVersion   string   `json:"tlsMinVersion"`
}

// serving checks how a program of Kubernetes is told to serve TLS.
func serving(line cmdline.Line, settings servingSettings) Problems {
	const suitesFlag, versionFlag = "tls-cipher-suites", "tls-min-version"
	suitesName, versionName := "tlsCipherSuites", "tlsMinVersion"
	if line.Has(suitesFlag) {
		settings.CipherSuites = line.Items(suitesFlag)
		suitesName = "--" + suitesFlag
	}
	if line.Has(versionFlag) {
		settings.MinVersion = line.Value(versionFlag)
		versionName = "--" + versionFlag
	}

	problems := curves(line)
	for i, suite := range settings.CipherSuites {
		if _, err := cliflag.TLSCipherSuites([]string{suite}); err != nil {
			found := errorAt(line.Listing(suitesFlag, suite), "%s %s", suitesName, unknownSuite(suite))
			problems = append(problems, found.orIn(fmt.Sprintf("tlsCipherSuites[%d]", i))...)
		}
	}
	version, err := cliflag.TLSVersion(settings.MinVersion)
	if err != nil {
		found := errorAt(line.Last(versionFlag), "%s is %q, expected one of %s",
			versionName, settings.MinVersion, strings.Join(cliflag.TLSPossibleVersions(), ", "))
		problems = append(problems, found.orIn("tlsMinVersion")...)
	}
	if len(problems) > 0 || line.Last("disable-http2-serving").Is(true) {
		return problems
	}
	suites, _ := cliflag.TLSCipherSuites(settings.CipherSuites) // each has just passed
	if !servesHTTP2(suites, version) {
		return errorAt(line.Last(suitesFlag), "%s %s, or raise the minimum version to VersionTLS13",
			suitesName, lacksHTTP2Suite).orIn("tlsCipherSuites")
	}
	return nil
}

func curves(line cmdline.Line) Problems {
	const name = "tls-curve-preferences"
	var ids []int32
	for _, item := range line.Items(name) {
		id, err := strconv.ParseInt(item, 0, 32)
		if err != nil {
			return errorAt(line.Listing(name, item), "--%s has %q, expected a curve's number, such as 29 for X25519",
				name, item)
		}
		ids = append(ids, int32(id))
	}
	if _, err := cliflag.TLSCurvePreferences(ids); err != nil {
		return errorAt(line.Last(name), "in --%s, %v; take it out", name, err)
	}
	return nil
}

// etcdServing is serving for etcd, which has other flags and spells the versions otherwise.
func etcdServing(line cmdline.Line) Problems {
	var problems Problems
	version := func(name string) uint16 {
		number, err := tlsutil.GetTLSVersion(line.Value(name))
		if err != nil {
			problems = append(problems, errorAt(line.Last(name), "--%s is %q, expected %s or %s",
				name, line.Value(name), tlsutil.TLSVersion12, tlsutil.TLSVersion13)...)
		}
		return number
	}
	least := version("tls-min-version")
	most := version("tls-max-version")

	list := line.Last("cipher-suites")
	var suites []uint16
	if list != "" {
		for name := range strings.SplitSeq(list.Value(), ",") {
			suite, known := tlsutil.GetCipherSuite(name)
			if !known {
				problems = append(problems, errorAt(list, "--cipher-suites %s", unknownSuite(name))...)
			}
			suites = append(suites, suite)
		}
	}
	switch {
	case len(problems) > 0:
		return problems
	case least > cmp.Or(most, tls.VersionTLS13):
		return errorAt(line.Last("tls-max-version"),
			"--tls-max-version is below --tls-min-version; remove one of them")
	case least == tls.VersionTLS13 && list != "":
		return errorAt(list, "etcd refuses --cipher-suites with a --tls-min-version of TLS1.3, "+
			"whose suites cannot be chosen; remove one of them")
	case !servesHTTP2(suites, least):
		return errorAt(list, "--cipher-suites %s", lacksHTTP2Suite)
	}
	return nil
}

func unknownSuite(name string) string {
	hint := cmp.Or(diag.Suggest(name, cliflag.TLSCipherPossibleValues()),
		"; write each as IANA does, such as TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, with only commas between")
	return fmt.Sprintf("has %q, which is not the name of a cipher suite in Go%s", name, hint)
}

const lacksHTTP2Suite = "lacks the suite without which HTTP/2 does not start; " +
	"add TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 or TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"

// servesHTTP2 makes the call that each program makes before it listens.
func servesHTTP2(suites []uint16, minVersion uint16) bool {
	server := &http.Server{TLSConfig: &tls.Config{CipherSuites: slices.Clone(suites), MinVersion: minVersion}}
	return http2.ConfigureServer(server, nil) == nil
}
