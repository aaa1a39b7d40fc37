package binaries

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/trial"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// storedKinds are those on which the verdict about another object may depend, in the order of storing them. All
// other objects get a dry run. That validates as much, and keeps a webhook with no server from shutting out the rest.
var storedKinds = []string{
	"Namespace", "CustomResourceDefinition", "LimitRange", "PriorityClass", "RuntimeClass",
	"ServiceAccount", "ServiceCIDR", "Service",
}

// catchingUp is how long the server may take to act on what it has stored, such as to serve a new kind.
const catchingUp = 5 * time.Second

// submitAll returns the API server's verdict about each object.
func submitAll(ctx context.Context, admin *kube.Client, texts []json.RawMessage) ([]trial.ObjectVerdict, error) {
	objects, err := decode(texts)
	if err != nil {
		return nil, err
	}
	s := submitter{admin: admin, objects: objects, prepared: map[string]bool{}}
	verdicts := make([]trial.ObjectVerdict, len(objects))
	for _, i := range inOrder(objects) {
		verdicts[i], err = s.submit(ctx, objects[i])
		if err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

func decode(texts []json.RawMessage) ([]object.Object, error) {
	var objects []object.Object
	for _, text := range texts {
		content := &unstructured.Unstructured{}
		if err := content.UnmarshalJSON(text); err != nil {
			return nil, err
		}
		o, err := object.From(content)
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}

func inOrder(objects []object.Object) []int {
	byRank := make([][]int, len(storedKinds)+1)
	for i, o := range objects {
		byRank[rankOf(o)] = append(byRank[rankOf(o)], i)
	}
	return slices.Concat(byRank...)
}

func rankOf(o object.Object) int {
	if i := slices.Index(storedKinds, o.ID().Kind); i >= 0 && isBuiltIn(o) {
		return i
	}
	return len(storedKinds)
}

func isBuiltIn(o object.Object) bool { return len(object.BuiltInResources(o.ID().Group)) > 0 }

// submitter sends the objects of one trial.
type submitter struct {
	admin   *kube.Client
	objects []object.Object
	// prepared has the namespaces that are known to exist.
	prepared map[string]bool
	// lastStored is when the server was last given something to catch up with.
	lastStored time.Time
}

func (s *submitter) submit(ctx context.Context, o object.Object) (trial.ObjectVerdict, error) {
	s.prepareNamespace(ctx, o.ID().Namespace)
	isStored := rankOf(o) < len(storedKinds)
	isKnown := isBuiltIn(o) || object.Defines(s.objects, o.GroupVersionKind().GroupKind())
	for {
		err := s.admin.Submit(ctx, o, !isStored)
		isUnserved := errors.Is(err, kube.ErrNotServed)
		lacksRange := err != nil && strings.Contains(err.Error(), "failed to allocate IP")
		lacksObject := apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
		mayBeEarly := isUnserved && !isBuiltIn(o) || lacksObject || lacksRange
		switch {
		case err == nil && isStored:
			s.lastStored = time.Now()
			return trial.ObjectVerdict{}, nil
		case isUnserved && !isKnown:
			return trial.ObjectVerdict{Unchecked: "no object defines its kind"}, nil
		case mayBeEarly && time.Since(s.lastStored) < catchingUp:
			time.Sleep(pollEvery)
		case isUnserved:
			message := "it does not serve " + o.ID().Kind + " in " + o.GroupVersionKind().GroupVersion().String()
			return trial.ObjectVerdict{Causes: []trial.Cause{{Field: "apiVersion", Message: message}}}, nil
		default:
			return verdictOf(err)
		}
	}
}

// prepareNamespace stands in for whoever creates a namespace that no object does, and for the controller that gives
// each its default account. If the name is not valid, the object is refused for that.
func (s *submitter) prepareNamespace(ctx context.Context, name string) {
	if name == "" || s.prepared[name] {
		return
	}
	s.prepared[name] = true
	account, _ := object.From(&corev1.ServiceAccount{ // a typed object always converts
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"},
	})
	_ = s.admin.CreateIfAbsent(ctx, object.NewNamespace(name))
	_ = s.admin.CreateIfAbsent(ctx, account)
}

// unknownField has the path in the error that the server gives, as an internal one, for a field that does not fit.
var unknownField = regexp.MustCompile(`failed to create typed patch object \([^)]*\): (?:errors:\s+)?\.(\S+): `)

// verdictOf returns an error only if the server did not answer.
func verdictOf(err error) (trial.ObjectVerdict, error) {
	answer, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer {
		return trial.ObjectVerdict{}, err
	}
	status := answer.Status()
	_, isSilent := kube.SilentWebhook(err)
	if isSilent || strings.Contains(status.Message, "dial tcp") {
		return trial.ObjectVerdict{Unchecked: "the API server has to ask a webhook about it"}, nil
	}
	var verdict trial.ObjectVerdict
	if apierrors.IsInvalid(err) && status.Details != nil {
		for _, cause := range status.Details.Causes {
			verdict.Causes = append(verdict.Causes, trial.Cause{Field: cause.Field, Message: cause.Message})
		}
	}
	if len(verdict.Causes) > 0 {
		return verdict, nil
	}
	cause := trial.Cause{Message: status.Message}
	if match := unknownField.FindStringSubmatchIndex(status.Message); match != nil {
		cause = trial.Cause{Field: status.Message[match[2]:match[3]], Message: status.Message[match[1]:]}
	}
	return trial.ObjectVerdict{Causes: []trial.Cause{cause}}, nil
}
