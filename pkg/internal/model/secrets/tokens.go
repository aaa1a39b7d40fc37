package secrets

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math/big"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Token is a bootstrap token. Its ID is public.
type Token struct{ ID, Secret string }

func (t Token) String() string { return t.ID + "." + t.Secret }

// JoinToken returns the token that a pool's machines get.
func (b *Bundle) JoinToken(pool string, generation uint) Token {
	return b.JoinTokens(pool, generation)[0]
}

// JoinTokens returns a pool's token, and during a rotation the other one that is good. Tokens are derived rather than
// stored, so that a new pool needs no new state and every holder of the roots arrives at the same ones.
func (b *Bundle) JoinTokens(pool string, generation uint) []Token {
	const idLength, secretLength = 6, 16
	pool = inGeneration(pool, generation)
	if b.IsPlaceholders() {
		return []Token{{ID: derive(nil, "join-token-id/"+pool, idLength), Secret: "<join-token>"}}
	}
	k := b.roots.keyrings[record.TokensRoot]
	var tokens []Token
	for _, v := range k.signerFirst() {
		var idKey []byte
		if !k.isFirst(v) {
			idKey = []byte(v.id())
		}
		tokens = append(tokens, Token{
			ID:     derive(idKey, "join-token-id/"+pool, idLength),
			Secret: derive(v.symmetric, "join-token/"+pool, secretLength),
		})
	}
	return tokens
}

func inGeneration(name string, generation uint) string {
	if generation == 0 {
		return name
	}
	return fmt.Sprint(name, "/", generation)
}

// DeliveryKey returns what the tokens of pointers are derived from.
func (b *Bundle) DeliveryKey() string { return b.DeliveryKeys()[0] }

// DeliveryKeys returns that key, and during a rotation the other one that is good. `render serve` gets them,
// so that it can tell a machine that is not rendered yet from a stranger.
func (b *Bundle) DeliveryKeys() []string {
	if b.IsPlaceholders() {
		return []string{"<delivery-key>"}
	}
	var keys []string
	for _, v := range b.roots.keyrings[record.TokensRoot].signerFirst() {
		keys = append(keys, derive(v.symmetric, "delivery-key", 48))
	}
	return keys
}

// DeliveryToken returns the token that opens the config of one node or pool.
func DeliveryToken(deliveryKey, machine string, generation uint) string {
	return derive([]byte(deliveryKey), "delivery-token/"+inGeneration(machine, generation), 40)
}

// Seal returns what changes with a secret of the user's, yet does not help to guess it.
func (b *Bundle) Seal(secret string) string {
	if b.IsPlaceholders() {
		return ""
	}
	return derive(b.roots.keyrings[record.TokensRoot].signer.symmetric, "seal/"+secret, 32)
}

// derive returns lower-case letters and digits, the alphabet of bootstrap tokens.
func derive(key []byte, purpose string, length int) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(purpose))
	digits := strings.Repeat("0", length) + new(big.Int).SetBytes(mac.Sum(nil)).Text(36)
	return digits[len(digits)-length:]
}
