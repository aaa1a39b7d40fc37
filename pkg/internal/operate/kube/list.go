package kube

import (
	"context"
	"net/url"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pageSize keeps each request of a list well within its time, however large the cluster is.
const pageSize = 500

// List returns the objects of a collection, whose path may have selectors. It reads them page by page.
func List[T any](ctx context.Context, c *Client, collection string) ([]T, error) {
	target, err := url.Parse(collection)
	if err != nil {
		return nil, err
	}
	query := target.Query()
	query.Set("limit", strconv.Itoa(pageSize))
	var items []T
	for {
		target.RawQuery = query.Encode()
		next, err := Get[page[T]](ctx, c, target.String())
		if err != nil {
			return nil, err
		}
		items = append(items, next.Items...)
		if next.Metadata.Continue == "" {
			return items, nil
		}
		query.Set("continue", next.Metadata.Continue)
	}
}

type page[T any] struct {
	Metadata metav1.ListMeta
	Items    []T
}
