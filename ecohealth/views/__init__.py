"""Views: results whose words, classes and colours are already chosen. The writers draw them."""
