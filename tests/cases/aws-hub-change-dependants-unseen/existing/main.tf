provider "aws" {
  region = "eu-west-1"
}

resource "aws_vpc" "spoke" {
  cidr_block = "10.1.0.0/16"
  tags       = { Name = "spoke" }
}

resource "aws_subnet" "spoke" {
  vpc_id            = aws_vpc.spoke.id
  cidr_block        = "10.1.0.0/24"
  availability_zone = "eu-west-1a"
}
