package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// withStoredFields returns an object of the pools with those fields as the cluster has them, in which a difference
// means nothing and the provider's webhook would refuse it all the same. A render cannot know their values.
func (a Applier) withStoredFields(ctx context.Context, o object.Object) (object.Object, error) {
	var keep func(wanted, live *unstructured.Unstructured) error
	switch id := o.ID(); {
	case id.Namespace != record.PoolNamespace:
		return o, nil
	case change.IsInfrastructureCluster(id):
		keep = keepEndpoint
	case id.Kind == "AzureMachineTemplate" && object.TextAt(o.Unstructured().Object, spotPrice...) != "":
		keep = keepSpotPrice
	default:
		return o, nil
	}
	live, err := a.API.Find(ctx, o.GroupVersionKind(), o.ID())
	if live == nil {
		return o, err
	}
	wanted := o.Unstructured()
	if err := keep(wanted, live); err != nil {
		return o, err
	}
	kept, err := object.From(wanted)
	kept.Origin = o.Origin
	kept.SecretValues = o.SecretValues
	return kept, err
}

// keepEndpoint keeps the endpoint that 0.1.0 gave an AWSCluster or AzureCluster. It can be neither changed nor
// removed, and nothing reads it while the Cluster has one of its own.
func keepEndpoint(wanted, live *unstructured.Unstructured) error {
	field := []string{"spec", "controlPlaneEndpoint"}
	endpoint := object.ValueAt(live.Object, field...)
	if object.TextAt(endpoint, "host") == "" {
		return nil
	}
	return unstructured.SetNestedField(wanted.Object, endpoint, field...)
}

var spotPrice = []string{"spec", "template", "spec", "spotVMOptions", "maxPrice"}

// keepSpotPrice keeps the stored spelling of the same price. Azure's provider stores 0.05 as 50m if it also fills in
// a default, such as an SSH key, and else as written. It then takes the other spelling for a change.
func keepSpotPrice(wanted, live *unstructured.Unstructured) error {
	stored := object.TextAt(live.Object, spotPrice...)
	if !sameQuantity(stored, object.TextAt(wanted.Object, spotPrice...)) {
		return nil
	}
	return unstructured.SetNestedField(wanted.Object, stored, spotPrice...)
}

func sameQuantity(a, b string) bool {
	first, firstErr := resource.ParseQuantity(a)
	second, secondErr := resource.ParseQuantity(b)
	return firstErr == nil && secondErr == nil && first.Equal(second)
}
