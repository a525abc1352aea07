"""JSON in which a number keeps its digits, so that 19.90 and 1.0 pass through as they came."""

from functools import partial

import simplejson

loads = partial(simplejson.loads, use_decimal=True)
dumps = partial(simplejson.dumps, use_decimal=True)
