import unittest

from vault.rotation.expiry import is_expired


class ExpiryTest(unittest.TestCase):
    def test_a_key_is_valid_up_to_its_maximum_age(self):
        self.assertIs(is_expired(0, 90), False)
        self.assertIs(is_expired(90, 90), False)

    def test_an_older_key_is_expired(self):
        self.assertIs(is_expired(91, 90), True)
        self.assertIs(is_expired(31, 30), True)
