package image

import "time"

// manifest is an item of an archive's manifest.json.
type manifest struct {
	Config   string
	RepoTags []string
	Layers   []string
}

// config is the part of OCI's image configuration that is used.
type config struct {
	Created      time.Time `json:"created"`
	Architecture string    `json:"architecture"`
	OS           string    `json:"os"`
	Container    container `json:"config"`
	RootFS       rootFS    `json:"rootfs"`
	History      []step    `json:"history"`
}

type container struct {
	Env        []string
	Entrypoint []string
	WorkingDir string
	Labels     map[string]string
}

type rootFS struct {
	Type    string   `json:"type"`
	DiffIDs []string `json:"diff_ids"`
}

type step struct {
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"created_by"`
}

func configOf(arch, version, layerSum string) config {
	const label = "org.opencontainers.image."
	return config{
		Created:      created,
		Architecture: arch,
		OS:           "linux",
		Container: container{
			Env:        []string{searchPath},
			Entrypoint: []string{Entrypoint},
			WorkingDir: workingDir,
			Labels: map[string]string{
				label + "title":       "render",
				label + "description": "Turns one file into everything a Kubernetes cluster needs",
				label + "source":      "https://github.com/renderer/renderer",
				label + "version":     version,
				label + "revision":    "", // a binary does not know its commit
			},
		},
		RootFS:  rootFS{Type: "layers", DiffIDs: []string{"sha256:" + layerSum}},
		History: []step{{Created: created, CreatedBy: "render extract --format image"}},
	}
}
