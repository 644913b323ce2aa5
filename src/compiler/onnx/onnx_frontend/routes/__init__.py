"""The operators that become operations of the SDK."""

from . import (
    arithmetic,
    convolutions,
    hyperbolic,
    indexing,
    layout,
    norms,
    pools,
    products,
    quantization,
    reductions,
    resize,
)

ROUTES = {
    kind: route
    for family in (
        arithmetic,
        convolutions,
        hyperbolic,
        indexing,
        layout,
        norms,
        pools,
        products,
        quantization,
        reductions,
        resize,
    )
    for kind, route in family.ROUTES.items()
}
