package serve

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// contentTypes are by the extension of a node config.
var contentTypes = map[string]string{".ign": ignitionType + ";version=3.4.0", ".yaml": cloudConfigType}

// output is all that is served from one render. It does not change once it is loaded.
type output struct {
	configs     map[string]answer // by node or pool
	etcdMembers []string
	tokenKeys   []string
	generations map[string]uint // of the tokens that have been replaced
	cert        tls.Certificate
	validity    validity
}

// opens reports whether a token is that of a config, which need not be in this output.
func (o *output) opens(token, name string) bool {
	return slices.ContainsFunc(o.tokenKeys, func(key string) bool {
		want := secrets.DeliveryToken(key, name, o.generations[name])
		return subtle.ConstantTimeCompare([]byte(token), []byte(want)) == 1
	})
}

// load does not wait for a render's lock: it is better to tell a machine to try again.
func load(dir string) (*output, error) {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	files, err := outdir.Read(ctx, dir, func(string) { giveUp() }, asset.Machines, asset.Delivery)
	if errors.Is(err, context.Canceled) {
		return nil, errors.New("a render is under way")
	}
	if err != nil {
		return nil, err
	}
	o := &output{
		configs:     map[string]answer{},
		etcdMembers: strings.Fields(string(files[asset.EtcdMembers].Data)),
		tokenKeys:   strings.Split(strings.TrimSpace(string(files[asset.DeliveryKey].Data)), "\n"),
	}
	if slices.Contains(o.tokenKeys, "") {
		const message = "this output has nothing to serve with; set delivery.url in the config, and render again"
		return nil, diag.Position{File: dir}.Errorf(message)
	}
	o.generations, err = parseGenerations(string(files[asset.Generations].Data))
	if err != nil {
		return nil, err
	}
	o.cert, err = tls.X509KeyPair(files[asset.ServerCert].Data, files[asset.ServerKey].Data)
	if err != nil {
		return nil, err
	}
	o.validity, err = validityOf(o.cert)
	if err != nil {
		return nil, err
	}
	for name, file := range files {
		if path.Dir(name) != asset.Machines {
			continue
		}
		extension := path.Ext(name)
		machine := strings.TrimSuffix(path.Base(name), extension)
		o.configs[machine] = answer{http.StatusOK, contentTypes[extension], file.Data}
	}
	return o, nil
}

func parseGenerations(text string) (map[string]uint, error) {
	generations := map[string]uint{}
	for line := range strings.Lines(text) {
		var name string
		var generation uint
		if _, err := fmt.Sscan(line, &name, &generation); err != nil {
			return nil, fmt.Errorf("reading %s: %w", asset.Generations, err)
		}
		generations[name] = generation
	}
	return generations, nil
}
