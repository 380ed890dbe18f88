import unittest
from datetime import date, timedelta

from vault.inventory import inventory
from vault.storage.hsm import SoftHsm


class InventoryTest(unittest.TestCase):
    def test_each_key_is_listed_with_its_state(self):
        hsm = SoftHsm()
        hsm.generate("billing", date.today() - timedelta(days=200))
        hsm.generate("login")
        billing, login = inventory(hsm)
        self.assertRegex(billing, r"^billing [0-9a-f]{12} expired$")
        self.assertRegex(login, r"^login [0-9a-f]{12} valid$")
