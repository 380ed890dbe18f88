import unittest

from vault.storage.hsm import SoftHsm


class SoftHsmTest(unittest.TestCase):
    def test_a_signature_depends_on_the_key(self):
        hsm = SoftHsm()
        hsm.generate("a")
        hsm.generate("b")
        self.assertEqual(hsm.sign("a", b"hello"), hsm.sign("a", b"hello"))
        self.assertNotEqual(hsm.sign("a", b"hello"), hsm.sign("b", b"hello"))
