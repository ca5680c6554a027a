"""One bug and its fix, for the tests of the guard."""

PATH = "pay/refund.py"
BROKEN = """\
import time


def describe(order):
    return f"order {order.number} of {order.customer}"


def refund(order, gateway):
    amount = order.total - order.refunded
    receipt = gateway.send(order.number, amount)
    order.refunded += amount
    return receipt


def wait(seconds):
    time.sleep(seconds)
"""
GUARD = (
    "    if order.refund_key in gateway.seen_keys:\n        return gateway.receipt_for(order.refund_key)\n"
)
FIXED = BROKEN.replace("    amount =", f"{GUARD}    amount =").replace(
    "amount)", "amount, key=order.refund_key)"
)
FIX_MESSAGE = (
    "Fix double refunds on retry\n\nThe gateway retries after a timeout, so customers were paid twice."
)


def found(clone, *rules, **options):
    """The rule and severity of each finding."""
    return [(f.rule, f.severity) for f in clone.brain.check(only=rules, **options).findings]
