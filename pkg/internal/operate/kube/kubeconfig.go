package kube

import (
	"errors"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// WithUser returns a kubeconfig that has the current cluster of another, and none of its credentials.
func WithUser(kubeconfig []byte, user string, cert, key []byte) ([]byte, error) {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, err
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return nil, errors.New("it has no current cluster")
	}
	name := user + "@" + current.Cluster
	return clientcmd.Write(api.Config{
		CurrentContext: name,
		Contexts:       map[string]*api.Context{name: {Cluster: current.Cluster, AuthInfo: name}},
		Clusters:       map[string]*api.Cluster{current.Cluster: config.Clusters[current.Cluster]},
		AuthInfos:      map[string]*api.AuthInfo{name: {ClientCertificateData: cert, ClientKeyData: key}},
	})
}
